format: 1
extends: tpu-v4
description: "TPU v6e (Trillium): one TensorCore with two double-rate 256x256 MXUs, 32 GiB of HBM"
unmodelled:
  - int4

clock: {value: 1750MHz, derived: "from 918 TFLOP/s, at two rows a cycle"}
launch_latency: {value: 500ns, derived: "fitted to the v6e GEMMs and single operations of PSAL-POSTECH"}
cores: {value: 1, published: "jax-ml/jax, tpu_info.py"}
mxu:
  count: {value: 2, published: "jax-ml/jax, tpu_info.py"}
  rows: {value: 256, published: "jax-ml/jax, tpu_info.py"}
  cols: {value: 256, published: "jax-ml/jax, tpu_info.py"}
  rows_per_cycle:
    bf16: {value: 2, derived: "one would need a 3.5 GHz clock"}
    int8: {value: 4, derived: "from 1840 TOP/s"}
    fp8: {value: 2, derived: "from 918 TFLOP/s"}
  weight_rows_per_cycle: {value: 4, derived: "fitted to the v6e GEMMs of PSAL-POSTECH/PyTorchSim"}
  swap_latency: {value: 32, derived: "fitted to the v6e GEMMs of PSAL-POSTECH/PyTorchSim"}
  latency: {value: 166, assumed: "twice the 83 cycles measured on v4's array of half the side"}
  accumulator_size: {value: 4MiB, assumed: "the real chip adds partial sums on its VPU"}
smem:
  size: {value: 1MiB, published: "jax-ml/jax, tpu_info.py"}
vmem:
  size: {value: 128MiB, published: "jax-ml/jax, tpu_info.py"}
  read_ports: {value: 4, assumed: "one for each load slot, and one for DMA"}
vpu:
  lanes: {value: 128, published: "jax-ml/jax, tpu_info.py"}
  sublanes: {value: 8, published: "jax-ml/jax, tpu_info.py"}
  alus: {value: 4, assumed: "as on v5"}
  transcendental_interval: {value: 1, derived: "fitted to the v6e softmaxes of PSAL-POSTECH/PyTorchSim-Triton-Backend"}
  cross_lane_interval: {value: 7, derived: "fitted to the v6e single operations of PSAL-POSTECH/PyTorchSim-Triton-Backend"}
  cross_lane_latency: {value: 50, derived: "fitted to the v6e single operations of PSAL-POSTECH/PyTorchSim-Triton-Backend"}
  load_slots: {value: 3, assumed: "as published for v5p"}
  store_slots: {value: 1, assumed: "as published for v5p"}
dma:
  latency: {value: 600, derived: "fitted to the v6e single operations of PSAL-POSTECH/PyTorchSim-Triton-Backend"}
  index_interval: {value: 20, derived: "fitted to the v6e gathers of PSAL-POSTECH/PyTorchSim-Triton-Backend"}
cmem:
  size: {value: 0, published: "jax-ml/jax, tpu_info.py"}
host:
  bandwidth: {value: 32GB/s, published: "jax-ml/scaling-book, as a round figure"}
hbm:
  stacks: {value: 2, assumed: "not published"}
  stack_size: {value: 16GiB, derived: "from 32 GiB"}
  stack_bandwidth: {value: 820GB/s, derived: "from 1640 GB/s"}
  stack_channels: {value: 16, assumed: "the rate is that of HBM3"}
  efficiency: {value: 0.91, measured: "1490 GB/s at best in the GEMMs of PSAL-POSTECH/PyTorchSim"}
  write_rate: {value: 1, assumed: "not published"}
  controller:
    refresh: {value: per_bank, assumed: "all-bank refresh alone would take those 9%"}
  timing_set: {value: hbm3, assumed: "the rate is that of HBM3"}
sparsecore:
  count: {value: 2, published: "jax-ml/jax, docs/pallas/tpu/sparsecore.md"}
  tiles: {value: 16, published: "jax-ml/jax, tpu_info.py"}
  lanes: {value: 8, published: "jax-ml/jax, tpu_info.py"}
  tile_memory: {value: 256KiB, published: "jax-ml/jax, tpu_info.py"}
energy:
  nominal_clock: {value: 1750MHz, derived: "the chip's own"}
  logic_scale: {value: 0.75, assumed: "for 5 nm"}
area:
  logic_scale: {value: 0.7, assumed: "for 5 nm"}
ici:
  link_bandwidth: {value: 100GB/s, published: "Cloud TPU documentation"}
  ports: {value: 4, published: "jax-ml/scaling-book"}
  host_ports: {value: 4, assumed: "a chip can drive all its links at once"}
  efficiency: {value: 0.9, published: "about 90%, in jax-ml/scaling-book"}
pod:
  chips: {value: 256, published: "jax-ml/scaling-book"}
  ring: {value: 16, published: "jax-ml/scaling-book"}
  joined: {value: 1, published: "jax-ml/scaling-book"}
  cube: {value: 0, published: "it has no optical switches"}
