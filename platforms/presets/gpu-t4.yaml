format: 1
extends: gpu-v100
description: "NVIDIA T4 (Turing): 40 SMs with INT8 and INT4 tensor modes, compression, GDDR6"
unmodelled:
  - graphics and texture sampling
  - register banks
  - several GPUs
  - throttling under load
  - 1-bit tensor modes

clock: {value: 1590MHz, published: "NVIDIA's Turing white paper and T4 specifications"}
gpu:
  capability: {value: 75, published: "NVIDIA's Turing white paper and T4 specifications"}
  sms: {value: 40, published: "NVIDIA's Turing white paper and T4 specifications"}
  ecc: {value: secded, published: "NVIDIA's Turing white paper and T4 specifications"}
  issue:
    schedulers: {value: 4, published: "NVIDIA's Turing white paper and T4 specifications"}
    dispatch: {value: 1, published: "CUDA C Programming Guide"}
    thread_pcs: {value: true, published: "NVIDIA's Turing white paper and T4 specifications"}
  lanes:
    fp32: {value: 64, published: "CUDA C Programming Guide"}
    fp64: {value: 2, published: "CUDA C Programming Guide"}
    special: {value: 16, published: "CUDA C Programming Guide"}
    integer: {value: 64, published: "NVIDIA's Turing white paper and T4 specifications"}
    multiply: {value: 64, published: "CUDA C Programming Guide"}
    load_store: {value: 16, measured: "Jia et al., arXiv 1903.07486"}
  limits:
    warps: {value: 32, published: "CUDA C Programming Guide"}
    blocks: {value: 16, published: "CUDA C Programming Guide"}
    block_threads: {value: 1024, published: "CUDA C Programming Guide"}
  registers:
    count: {value: 65536, published: "CUDA C Programming Guide"}
    per_thread: {value: 255, published: "CUDA C Programming Guide"}
  l1:
    holds_shared: {value: true, published: "NVIDIA's Turing white paper and T4 specifications"}
    size: {value: 96KiB, published: "NVIDIA's Turing white paper and T4 specifications"}
    latency: {value: 32, measured: "Jia et al., arXiv 1903.07486"}
    width: {value: 59B, measured: "Jia et al., arXiv 1903.07486"}
  tensor:
    macs: {value: 512, published: "NVIDIA's Turing white paper and T4 specifications"}
    step_macs: {value: 1024, measured: "Raihan et al., arXiv 1811.08309"}
    block: {value: 8, measured: "Xie et al., arXiv 2511.10909"}
    aligned_bits: {value: 24, measured: "Xie et al., arXiv 2511.10909"}
    latency:
      fp32: {value: 67, derived: "99, 74 and 59 cycles for a wmma on an RTX 2080, less its steps here: Raihan et al., arXiv 1811.08309"}
      fp16: {value: 42, derived: "99, 74 and 59 cycles for a wmma on an RTX 2080, less its steps here: Raihan et al., arXiv 1811.08309"}
      integer: {value: 43, derived: "99, 74 and 59 cycles for a wmma on an RTX 2080, less its steps here: Raihan et al., arXiv 1811.08309"}
  l2:
    size: {value: 4MiB, published: "NVIDIA's Turing white paper and T4 specifications"}
    compression: {value: true, assumed: "the real one is for graphics, and not public"}
    slices: {value: 32, assumed: "not published"}
    latency: {value: 188, measured: "Jia et al., arXiv 1903.07486"}
    width: {value: 799B, derived: "from 69 cycles for 32 threads, 3662 GB/s and 1270 GB/s: Jia et al., arXiv 1903.07486"}
  shared:
    sizes: {value: 32 64, published: "CUDA C Programming Guide"}
    block_size: {value: 64KiB, published: "CUDA C Programming Guide"}
    latency: {value: 19, measured: "Jia et al., arXiv 1903.07486"}
    atomic_latency: {value: 8, measured: "Jia et al., arXiv 1903.07486"}
    atomic_interval: {value: 2, derived: "from 69 cycles for 32 threads, 3662 GB/s and 1270 GB/s: Jia et al., arXiv 1903.07486"}
    width: {value: 64B, derived: "from 69 cycles for 32 threads, 3662 GB/s and 1270 GB/s: Jia et al., arXiv 1903.07486"}
  latency:
    fp32: {value: 4, measured: "Jia et al., arXiv 1903.07486"}
    multiply: {value: 5, measured: "Jia et al., arXiv 1903.07486"}
    fp16: {value: 6, measured: "Jia et al., arXiv 1903.07486"}
    fp64: {value: 54, measured: "Jia et al., arXiv 1903.07486"}
    special: {value: 15, measured: "Jia et al., arXiv 1903.07486"}
  constant:
    latency: {value: 26, measured: "Jia et al., arXiv 1903.07486"}
  code:
    l0_size: {value: 16KiB, measured: "Jia et al., arXiv 1903.07486"}
    l1_size: {value: 46KiB, measured: "Jia et al., arXiv 1903.07486"}
  tlb:
    walk_latency: {value: 320, measured: "Jia et al., arXiv 1903.07486"}
hbm:
  stacks: {value: 8, derived: "from the bus, capacity and rate in NVIDIA's Turing white paper and T4 specifications"}
  stack_size: {value: 2GiB, derived: "from the bus, capacity and rate in NVIDIA's Turing white paper and T4 specifications"}
  stack_bandwidth: {value: 40GB/s, derived: "from the bus, capacity and rate in NVIDIA's Turing white paper and T4 specifications"}
  stack_channels: {value: 2, published: "GDDR6"}
  pseudo_channels: {value: 1, published: "GDDR6"}
  page: {value: 2KiB, published: "GDDR6"}
  timing_set: {value: gddr6, assumed: "the real timings are not public"}
  ecc: {value: inline, assumed: "as on K40"}
  latency: {value: 62ns, derived: "fitted to the 296 cycles of a load from DRAM, Jia et al., arXiv 1903.07486"}
  efficiency: {value: 0.69, measured: "220 GB/s in a copy: Jia et al., arXiv 1903.07486"}
  queue: {value: 2048, assumed: "our own design; the real one is not public"}
  energy:
    activate: {value: 0, assumed: "GDDR5's 14 pJ a bit in O'Connor et al., MICRO 2017"}
    read: {value: 3.584nJ, assumed: "GDDR5's 14 pJ a bit in O'Connor et al., MICRO 2017"}
    write: {value: 3.584nJ, assumed: "GDDR5's 14 pJ a bit in O'Connor et al., MICRO 2017"}
energy:
  hbm_byte: {value: 112pJ, assumed: "GDDR5's 14 pJ a bit in O'Connor et al., MICRO 2017"}
  stack_power: {value: 1W, assumed: "not published"}
  static_per_mm2: {value: 20mW, assumed: "for a 70 W board"}
  logic_scale: {value: 1.3, assumed: "for 12 nm"}
area:
  hbm_port: {value: 5, assumed: "not published"}
  logic_scale: {value: 2.8, assumed: "for 12 nm"}
  other: {value: 250, assumed: "about what is left of the die"}
