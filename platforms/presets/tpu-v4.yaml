format: 1
description: "TPU v4: two TensorCores with four 128x128 MXUs each, CMEM, 32 GiB of HBM2"
unmodelled:
  - the four SparseCores
  - the measured MXU latency of 83 cycles (ours is rows + cols - 1)
  - ICI links and pods
  - HBM commands, refresh timing and ECC faults
  - the time of transfers from the host
  - energy

clock: {value: 1050MHz, published: "Jouppi et al., TPU v4, ISCA 2023"}
cores: {value: 2, published: "jax-ml/jax, tpu_info.py"}
sync_latency: {value: 100, assumed: "the round trip of a DMA to the other core is 415"}
scalar:
  ram_size: {value: 64MiB, assumed: "our own design; the real one is not public"}
  issue_width: {value: 64B, assumed: "our own design; the real one is not public"}
  queue_depth: {value: 32, assumed: "our own design; the real one is not public"}
  quantum: {value: 1000, assumed: "changes host time only"}
smem:
  size: {value: 1MiB, published: "jax-ml/jax, tpu_info.py"}
  latency: {value: 4, measured: "ayaka14732/tpu-v4-latency-numbers"}
mxu:
  count: {value: 4, published: "jax-ml/jax, tpu_info.py"}
  rows: {value: 128, published: "jax-ml/jax, tpu_info.py"}
  cols: {value: 128, published: "jax-ml/jax, tpu_info.py"}
  rows_per_cycle:
    bf16: {value: 1, derived: "from 275 TFLOP/s"}
    int8: {value: 1, derived: "from 275 TOP/s"}
  accumulator_size: {value: 1MiB, assumed: "the real chip adds partial sums on its VPU"}
  overlap: {value: true, measured: "ayaka14732/pallas-tpu-tutorial"}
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
  alus: {value: 2, published: "jax-ml/scaling-book"}
  load_slots: {value: 1, measured: "ayaka14732/pallas-tpu-tutorial"}
  store_slots: {value: 1, measured: "ayaka14732/pallas-tpu-tutorial"}
  transcendental_interval: {value: 2, measured: "ayaka14732/pallas-tpu-tutorial"}
  cross_lane_units: {value: 2, measured: "ayaka14732/pallas-tpu-tutorial"}
  cross_lane_interval: {value: 8, measured: "ayaka14732/pallas-tpu-tutorial"}
  cross_lane_latency: {value: 79, measured: "ayaka14732/pallas-tpu-tutorial"}
  latency: {value: 11, measured: "ayaka14732/tpu-v4-latency-numbers"}
vmem:
  size: {value: 16MiB, published: "jax-ml/jax, tpu_info.py"}
  read_ports: {value: 2, assumed: "one for each load slot, and one for DMA"}
  write_ports: {value: 2, assumed: "one for the store slot, and one for DMA"}
dma:
  count: {value: 3, assumed: "our own design; the real one is not public"}
  in_flight: {value: 8, assumed: "our own design; the real one is not public"}
  latency: {value: 300, derived: "fitted to the 311 cycles of a copy from CMEM, tpu-v4-latency-numbers"}
cmem:
  size: {value: 128MiB, published: "jax-ml/jax, tpu_info.py"}
  read_width: {value: 2KiB, measured: "ayaka14732/tpu-v4-latency-numbers"}
  write_width: {value: 1KiB, measured: "ayaka14732/tpu-v4-latency-numbers"}
hbm:
  stacks: {value: 4, published: "Jouppi et al., arXiv 2606.15870"}
  stack_size: {value: 8GiB, derived: "from 32 GiB"}
  stack_bandwidth: {value: 300GB/s, derived: "from 1200 GB/s"}
  stack_channels: {value: 16, published: "HBM2 pseudo-channels"}
  burst: {value: 32B, published: "HBM2"}
  page: {value: 1KiB, published: "HBM2"}
  queue: {value: 32, assumed: "our own design; the real one is not public"}
  latency: {value: 165ns, derived: "fitted to the 484 cycles of a copy from HBM, tpu-v4-latency-numbers"}
  activate_interval: {value: 4ns, derived: "a quarter of tFAW in DRAMSys's HBM2"}
  efficiency: {value: 0.81, measured: "973 GB/s reading, tpu-v4-latency-numbers"}
  model: fast
  ecc: {value: secded, assumed: "HBM2 has the check pins"}
sparsecore:
  count: 0
ici:
  link_bandwidth: {value: 50GB/s, published: "Jouppi et al., TPU v4, ISCA 2023"}
