format: 1
extends: gpu-v100
description: "NVIDIA K40 (Kepler): 15 SMs of 192 lanes, 12 GiB of GDDR5 with inline ECC"
unmodelled:
  - graphics and texture sampling
  - register banks
  - several GPUs
  - throttling under load
  - the 4-byte mode of its shared banks

clock: {value: 875MHz, published: "NVIDIA's V100 white paper and K40 specifications"}
gpu:
  capability: {value: 35, published: "NVIDIA's V100 white paper and K40 specifications"}
  sms: {value: 15, published: "NVIDIA's V100 white paper and K40 specifications"}
  coalescing: {value: lines, published: "CUDA C Programming Guide"}
  ecc: {value: secded, published: "CUDA C Programming Guide"}
  port_width: {value: 32B, assumed: "not published"}
  issue:
    schedulers: {value: 4, published: "NVIDIA's V100 white paper and K40 specifications"}
    dispatch: {value: 2, published: "CUDA C Programming Guide"}
    thread_pcs: {value: false, published: "CUDA C Programming Guide"}
    static: {value: true, published: "NVIDIA's GTX 680 white paper"}
    partitioned: {value: false, published: "NVIDIA's GTX 680 white paper"}
  lanes:
    fp32: {value: 192, published: "CUDA C Programming Guide"}
    fp64: {value: 64, published: "CUDA C Programming Guide"}
    special: {value: 32, published: "CUDA C Programming Guide"}
    integer: {value: 0, published: "CUDA C Programming Guide"}
    multiply: {value: 32, published: "CUDA C Programming Guide"}
    load_store: {value: 32, published: "CUDA C Programming Guide"}
  limits:
    warps: {value: 64, published: "CUDA C Programming Guide"}
    blocks: {value: 16, published: "CUDA C Programming Guide"}
    block_threads: {value: 1024, published: "CUDA C Programming Guide"}
  registers:
    count: {value: 65536, published: "CUDA C Programming Guide"}
    per_thread: {value: 255, published: "CUDA C Programming Guide"}
  tensor:
    macs: {value: 0, published: "CUDA C Programming Guide"}
  code:
    l0_size: {value: 0, published: "Jia et al., arXiv 1804.06826"}
    instruction: {value: 8B, published: "Jia et al., arXiv 1804.06826"}
    l1_size: {value: 8KiB, measured: "Jia et al., arXiv 1903.07486, on K80"}
  shared:
    sizes: {value: 16 32 48, published: "CUDA C Programming Guide"}
    block_size: {value: 48KiB, published: "CUDA C Programming Guide"}
    bank_bytes: {value: 8B, published: "CUDA C Programming Guide"}
    width: {value: 256B, published: "CUDA C Programming Guide"}
    latency: {value: 26, measured: "Jia et al., arXiv 1903.07486, on K80"}
    atomic_latency: {value: 93, measured: "Jia et al., arXiv 1903.07486, on K80"}
    atomic_interval: {value: 134, derived: "from 4257 cycles for 32 threads, and 339 GB/s: Jia et al., arXiv 1903.07486, on K80"}
  l1:
    size: {value: 64KiB, published: "CUDA C Programming Guide"}
    holds_shared: {value: true, published: "CUDA C Programming Guide"}
    loads: {value: read_only, published: "CUDA C Programming Guide"}
    latency: {value: 35, measured: "Jia et al., arXiv 1903.07486, on K80"}
    width: {value: 69B, measured: "Jia et al., arXiv 1903.07486, on K80"}
  l2:
    size: {value: 1536KiB, published: "CUDA C Programming Guide"}
    slices: {value: 24, assumed: "not published"}
    latency: {value: 200, measured: "Jia et al., arXiv 1903.07486, on K80"}
    width: {value: 387B, derived: "from 4257 cycles for 32 threads, and 339 GB/s: Jia et al., arXiv 1903.07486, on K80"}
  unified:
    faults: {value: false, published: "CUDA C Programming Guide"}
  latency:
    fp32: {value: 9, assumed: "attributed to Volkov, UCB/EECS-2016-143"}
    integer: {value: 9, assumed: "attributed to Volkov, UCB/EECS-2016-143"}
    multiply: {value: 9, assumed: "not published"}
    fp64: {value: 10, assumed: "not published"}
    special: {value: 18, assumed: "not published"}
    branch: {value: 10, assumed: "not published"}
  constant:
    latency: {value: 30, measured: "Jia et al., arXiv 1903.07486, on K80"}
  tlb:
    page: {value: 128KiB, measured: "Jia et al., arXiv 1903.07486, on K80"}
    l1_reach: {value: 2MiB, measured: "Jia et al., arXiv 1903.07486, on K80"}
    l2_reach: {value: 128MiB, measured: "Jia et al., arXiv 1903.07486, on K80"}
hbm:
  stacks: {value: 12, derived: "from the bus, capacity and rate in NVIDIA's V100 white paper and K40 specifications"}
  stack_size: {value: 1GiB, derived: "from the bus, capacity and rate in NVIDIA's V100 white paper and K40 specifications"}
  stack_bandwidth: {value: 24GB/s, derived: "from the bus, capacity and rate in NVIDIA's V100 white paper and K40 specifications"}
  stack_channels: {value: 1, published: "GDDR5"}
  pseudo_channels: {value: 1, published: "GDDR5"}
  page: {value: 2KiB, published: "GDDR5"}
  timing_set: {value: gddr5, assumed: "the real timings are not public"}
  ecc: {value: inline, published: "NVIDIA's P100 white paper"}
  latency: {value: 108ns, derived: "fitted to the 303 cycles of a load from DRAM, Jia et al., arXiv 1903.07486, on K80"}
  efficiency: {value: 0.78, measured: "in a copy: Jia et al., arXiv 1903.07486, on K80"}
  queue: {value: 1024, assumed: "our own design; the real one is not public"}
  energy:
    activate: {value: 0, assumed: "GDDR5's 14 pJ a bit in O'Connor et al., MICRO 2017"}
    read: {value: 3.584nJ, assumed: "GDDR5's 14 pJ a bit in O'Connor et al., MICRO 2017"}
    write: {value: 3.584nJ, assumed: "GDDR5's 14 pJ a bit in O'Connor et al., MICRO 2017"}
energy:
  hbm_byte: {value: 112pJ, assumed: "GDDR5's 14 pJ a bit in O'Connor et al., MICRO 2017"}
  stack_power: {value: 1W, assumed: "not published"}
  logic_scale: {value: 4, assumed: "for 28 nm"}
area:
  hbm_port: {value: 5, assumed: "not published"}
  logic_scale: {value: 7.5, assumed: "for 28 nm"}
  other: {value: 170, assumed: "about what is left of the die"}
