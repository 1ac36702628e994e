format: 1
extends: tpu-v4
description: "A 256-port packet switch of 2 x 16 arrayed waveguide gratings, routed by wavelength, for 'network'"
unmodelled:
  - optical loss and crosstalk
  - faults
  - the time that grants and credits take

ici:
  model: packet
  awg:
    ports: {value: 16, published: "US 8,792,787"}
    tuning: {value: 10ns, assumed: "not published"}
  host_ports: {value: 1, assumed: "one laser and one receiver a port"}
  link_bandwidth: {value: 12.5GB/s, assumed: "not published"}
  efficiency: {value: 1, assumed: "not published"}
  flit: {value: 64B, assumed: "not published"}
  packet_flits: {value: 16, assumed: "not published"}
  hop_latency: {value: 50ns, assumed: "conversion and fibre, in each stage"}
  vcs: {value: 1, assumed: "a relay has one buffer"}
pod:
  chips: {value: 256, derived: "from 16 x 16 ports"}
  cube: {value: 0, published: "it has no circuit switches"}
