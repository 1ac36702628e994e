format: 1
extends: tpu-v4
description: "Rockport's switchless optical torus, 6 x 2 x 25 Gb/s a node, for 'network'"
unmodelled:
  - the vendor's routing, which is not public
  - the patch boxes, which add only fibre

ici:
  model: packet
  routing: {value: adaptive, assumed: "the real rule is not public"}
  ports: {value: 6, published: "Williams, MVAPICH User Group 2021"}
  lanes: {value: 2, published: "Williams, MVAPICH User Group 2021"}
  link_bandwidth: {value: 6.25GB/s, derived: "from 2 x 25 Gb/s"}
  efficiency: {value: 1, assumed: "not published"}
  host_ports: {value: 4, assumed: "a 100 Gb/s host interface"}
  flit: {value: 64B, assumed: "not published"}
  hop_latency: {value: 100ns, assumed: "not published"}
  packet_flits: {value: 8, assumed: "not published"}
  vcs: {value: 4, assumed: "not published"}
  vc_flits: {value: 16, assumed: "not published"}
  priority_size: {value: 64B, assumed: "small messages pass large ones; the size is not published"}
pod:
  chips: {value: 396, published: "the installation at TACC"}
  ring: {value: 4, assumed: "not published"}
  cube: {value: 0, published: "it has no switches"}
