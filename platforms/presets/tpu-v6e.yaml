format: 1
extends: tpu-v4
description: "TPU v6e (Trillium): one TensorCore with two double-rate 256x256 MXUs, 32 GiB of HBM"
unmodelled:
  - fp8 and int4
  - energy outside the HBM

clock: {value: 1750MHz, derived: "from 918 TFLOP/s, at two rows a cycle"}
cores: {value: 1, published: "jax-ml/jax, tpu_info.py"}
sync_latency: {value: 100, assumed: "as on v4"}
scalar:
  ram_size: {value: 64MiB, assumed: "our own design; the real one is not public"}
  issue_width: {value: 64B, assumed: "our own design; the real one is not public"}
  queue_depth: {value: 32, assumed: "our own design; the real one is not public"}
  quantum: {value: 1000, assumed: "changes host time only"}
smem:
  size: {value: 1MiB, published: "jax-ml/jax, tpu_info.py"}
  latency: {value: 4, assumed: "as on v4"}
mxu:
  count: {value: 2, published: "jax-ml/jax, tpu_info.py"}
  rows: {value: 256, published: "jax-ml/jax, tpu_info.py"}
  cols: {value: 256, published: "jax-ml/jax, tpu_info.py"}
  rows_per_cycle:
    bf16: {value: 2, derived: "one would need a 3.5 GHz clock"}
    int8: {value: 4, derived: "from 1840 TOP/s"}
  accumulator_size: {value: 4MiB, assumed: "the real chip adds partial sums on its VPU"}
  overlap: {value: true, assumed: "as on v4"}
  dataflow: {value: ws, assumed: "as on v4"}
  model: tlm
  numerics:
    rounding: {value: nearest_even, assumed: "as Google documents for its conversion to bf16"}
    subnormals: {value: keep, assumed: "IEEE 754's rule; a real TPU has no bf16 subnormals"}
    products_per_rounding: {value: 1, assumed: "the real adders are not public"}
    saturate: {value: false, assumed: "the real adders are not public"}
vpu:
  lanes: {value: 128, published: "jax-ml/jax, tpu_info.py"}
  sublanes: {value: 8, published: "jax-ml/jax, tpu_info.py"}
  alus: {value: 4, assumed: "as on v5"}
  load_slots: {value: 3, assumed: "as published for v5p"}
  store_slots: {value: 1, assumed: "as on v4"}
  transcendental_interval: {value: 2, assumed: "as on v4"}
  cross_lane_units: {value: 2, assumed: "as on v4"}
  cross_lane_interval: {value: 8, assumed: "as on v4"}
  cross_lane_latency: {value: 79, assumed: "as on v4"}
  latency: {value: 11, assumed: "as on v4"}
vmem:
  size: {value: 128MiB, published: "jax-ml/jax, tpu_info.py"}
  read_ports: {value: 4, assumed: "one for each load slot, and one for DMA"}
  write_ports: {value: 2, assumed: "as on v4"}
dma:
  count: {value: 3, assumed: "our own design; the real one is not public"}
  in_flight: {value: 8, assumed: "our own design; the real one is not public"}
  latency: {value: 300, assumed: "as on v4"}
host:
  bandwidth: {value: 32GB/s, published: "jax-ml/scaling-book, as a round figure"}
  latency: {value: 500ns, assumed: "usual for PCIe"}
cmem:
  size: {value: 0, published: "jax-ml/jax, tpu_info.py"}
  read_width: {value: 2KiB, assumed: "as on v4"}
  write_width: {value: 1KiB, assumed: "as on v4"}
hbm:
  stacks: {value: 2, assumed: "not published"}
  stack_size: {value: 16GiB, derived: "from 32 GiB"}
  stack_bandwidth: {value: 820GB/s, derived: "from 1640 GB/s"}
  stack_channels: {value: 16, assumed: "the rate is that of HBM3"}
  latency: {value: 123ns, assumed: "as on v4"}
  efficiency: {value: 0.91, measured: "1490 GB/s at best in the GEMMs of PSAL-POSTECH/PyTorchSim"}
  controller:
    refresh: {value: per_bank, assumed: "all-bank refresh alone would take those 9%"}
  timing_set: {value: hbm3, assumed: "the rate is that of HBM3"}
sparsecore:
  count: {value: 2, published: "jax-ml/jax, docs/pallas/tpu/sparsecore.md"}
  tiles: {value: 16, published: "jax-ml/jax, tpu_info.py"}
  lanes: {value: 8, published: "jax-ml/jax, tpu_info.py"}
  tile_memory: {value: 256KiB, published: "jax-ml/jax, tpu_info.py"}
ici:
  link_bandwidth: {value: 100GB/s, published: "Cloud TPU documentation"}
  ports: {value: 4, published: "jax-ml/scaling-book"}
  host_ports: {value: 4, assumed: "a chip can drive all its links at once"}
  efficiency: {value: 0.9, published: "about 90%, in jax-ml/scaling-book"}
  hop_latency: {value: 460ns, assumed: "as on v4"}
  port_latency: {value: 270ns, assumed: "as on v4"}
  routing: {value: dor, assumed: "as on v4"}
pod:
  chips: {value: 256, published: "jax-ml/scaling-book"}
  ring: {value: 16, published: "jax-ml/scaling-book"}
  joined: {value: 1, published: "jax-ml/scaling-book"}
  cube: {value: 0, published: "it has no optical switches"}
