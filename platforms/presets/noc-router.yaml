format: 1
extends: tpu-v4
description: "An input-queued wormhole router as BookSim2 models it, for 'network'; 'run' puts TPU v4 chips on it"
unmodelled:
  - speculation and look-ahead routing

ici:
  model: packet
  routing: {value: dor, assumed: "as in the runs of BookSim2"}
  arbitration: {value: round_robin, assumed: "as in the runs of BookSim2"}
  host_ports: {value: 1, assumed: "as in the runs of BookSim2"}
  link_bandwidth: {value: 64GB/s, assumed: "a flit a nanosecond"}
  efficiency: {value: 1, assumed: "as in the runs of BookSim2"}
  flit: {value: 64B, assumed: "BookSim2's flits have no size"}
  hop_latency: {value: 5ns, derived: "four cycles in a router, and one on a link"}
  ack_latency: {value: 0, assumed: "as in the runs of BookSim2"}
  port_latency: {value: 0, assumed: "as in the runs of BookSim2"}
  packet_flits: {value: 4, assumed: "as in the runs of BookSim2"}
  vcs: {value: 4, assumed: "as in the runs of BookSim2"}
  speedup: {value: 1, assumed: "as in the runs of BookSim2"}
  vc_flits: {value: 8, assumed: "as in the runs of BookSim2"}
