format: 1
extends: tpu-v4
description: "TPU v3: two TensorCores with two 128x128 MXUs each, 32 GiB of HBM2"
unmodelled:
  - that each core owns half of the HBM
  - energy outside the HBM

clock: {value: 940MHz, published: "Jouppi et al., CACM 63(7), 2020"}
cores: {value: 2, published: "jax-ml/jax, tpu_info.py"}
sync_latency: {value: 100, assumed: "as on v4"}
scalar:
  ram_size: {value: 64MiB, assumed: "our own design; the real one is not public"}
  issue_width: {value: 64B, assumed: "our own design; the real one is not public"}
  queue_depth: {value: 32, assumed: "our own design; the real one is not public"}
  quantum: {value: 1000, assumed: "changes host time only"}
smem:
  size: {value: 16KiB, published: "jax-ml/jax, tpu_info.py"}
  latency: {value: 4, assumed: "as on v4"}
mxu:
  count: {value: 2, published: "jax-ml/jax, tpu_info.py"}
  rows: {value: 128, published: "jax-ml/jax, tpu_info.py"}
  cols: {value: 128, published: "jax-ml/jax, tpu_info.py"}
  rows_per_cycle:
    bf16: {value: 1, derived: "from 123 TFLOP/s"}
    int8: {value: 1, assumed: "no int8 rate is published"}
  accumulator_size: {value: 1MiB, assumed: "as on v4"}
  overlap: {value: true, assumed: "as on v4"}
  dataflow: {value: ws, published: "Norrie et al., IEEE Micro 41(2), 2021"}
  model: tlm
  numerics:
    rounding: {value: nearest_even, assumed: "as Google documents for its conversion to bf16"}
    subnormals: {value: keep, assumed: "IEEE 754's rule; a real TPU has no bf16 subnormals"}
    products_per_rounding: {value: 1, assumed: "the real adders are not public"}
    saturate: {value: false, assumed: "the real adders are not public"}
vpu:
  lanes: {value: 128, published: "jax-ml/jax, tpu_info.py"}
  sublanes: {value: 8, published: "jax-ml/jax, tpu_info.py"}
  alus: {value: 2, published: "Jouppi et al., CACM 63(7), 2020"}
  load_slots: {value: 1, published: "Jouppi et al., CACM 63(7), 2020"}
  store_slots: {value: 1, published: "Jouppi et al., CACM 63(7), 2020"}
  transcendental_interval: {value: 2, assumed: "as on v4"}
  cross_lane_units: {value: 2, assumed: "as on v4"}
  cross_lane_interval: {value: 8, assumed: "as on v4"}
  cross_lane_latency: {value: 79, assumed: "as on v4"}
  latency: {value: 11, assumed: "as on v4"}
vmem:
  size: {value: 16MiB, published: "jax-ml/jax, tpu_info.py"}
  read_ports: {value: 2, assumed: "as on v4"}
  write_ports: {value: 2, assumed: "as on v4"}
dma:
  count: {value: 3, assumed: "our own design; the real one is not public"}
  in_flight: {value: 8, assumed: "our own design; the real one is not public"}
  latency: {value: 300, assumed: "as on v4"}
host:
  bandwidth: {value: 16GB/s, published: "jax-ml/scaling-book, as a round figure"}
  latency: {value: 500ns, assumed: "usual for PCIe"}
cmem:
  size: {value: 0, published: "jax-ml/jax, tpu_info.py"}
  read_width: {value: 2KiB, assumed: "as on v4"}
  write_width: {value: 1KiB, assumed: "as on v4"}
hbm:
  stacks: {value: 4, published: "Jouppi et al., arXiv 2606.15870"}
  stack_size: {value: 8GiB, derived: "from 32 GiB"}
  stack_bandwidth: {value: 225GB/s, derived: "from 900 GB/s"}
  latency: {value: 123ns, assumed: "as on v4"}
  efficiency: {value: 0.81, assumed: "as on v4"}
sparsecore:
  count: {value: 2, published: "Jouppi et al., TPU v4, ISCA 2023"}
  tiles: {value: 16, assumed: "as on v4"}
  lanes: {value: 8, assumed: "as on v4"}
  tile_memory: {value: 160KiB, derived: "from 5 MiB a chip"}
ici:
  link_bandwidth: {value: 82GB/s, published: "Jouppi et al., CACM 63(7), 2020"}
  ports: {value: 4, published: "Jouppi et al., CACM 63(7), 2020"}
  host_ports: {value: 4, assumed: "a chip can drive all its links at once"}
  efficiency: {value: 0.9, published: "about 90%, in jax-ml/scaling-book"}
  hop_latency: {value: 460ns, assumed: "as on v4"}
  port_latency: {value: 270ns, assumed: "as on v4"}
  routing: {value: dor, assumed: "as on v4"}
pod:
  chips: {value: 1024, published: "Jouppi et al., CACM 63(7), 2020"}
  ring: {value: 32, published: "Jouppi et al., CACM 63(7), 2020"}
  joined: {value: 4, published: "Kumar et al., MLSys 2021"}
  cube: {value: 0, published: "it has no optical switches"}
