format: 1
extends: gpu-v100
description: "NVIDIA GeForce GTX 480 (Fermi): 15 SMs of 32 lanes, L1 and L2, GDDR5"
unmodelled:
  - graphics and texture sampling
  - register banks
  - several GPUs
  - throttling under load
  - the GeForce cap on fp64, at a quarter of this rate

clock: {value: 1400MHz, published: "NVIDIA's Fermi white paper and GTX 480 specifications"}
gpu:
  capability: {value: 20, published: "NVIDIA's Fermi white paper and GTX 480 specifications"}
  sms: {value: 15, published: "NVIDIA's Fermi white paper and GTX 480 specifications"}
  fma: {value: true, published: "CUDA C Programming Guide"}
  coalescing: {value: lines, published: "CUDA C Programming Guide"}
  ecc: {value: secded, published: "Fermi's white paper; GeForce boards have it off"}
  port_width: {value: 16B, assumed: "not published"}
  issue:
    schedulers: {value: 2, published: "NVIDIA's Fermi white paper and GTX 480 specifications"}
    dispatch: {value: 1, published: "CUDA C Programming Guide"}
    thread_pcs: {value: false, published: "NVIDIA's Fermi white paper and GTX 480 specifications"}
    interval: {value: 2, published: "CUDA C Programming Guide"}
    static: {value: false, published: "CUDA C Programming Guide"}
    fp64_blocks: {value: true, published: "CUDA C Programming Guide"}
  lanes:
    fp32: {value: 32, published: "CUDA C Programming Guide"}
    fp64: {value: 16, published: "CUDA C Programming Guide"}
    special: {value: 4, published: "CUDA C Programming Guide"}
    integer: {value: 0, published: "NVIDIA's Fermi white paper and GTX 480 specifications"}
    multiply: {value: 16, published: "CUDA C Programming Guide"}
    load_store: {value: 16, published: "CUDA C Programming Guide"}
  limits:
    warps: {value: 48, published: "CUDA C Programming Guide"}
    blocks: {value: 8, published: "CUDA C Programming Guide"}
    block_threads: {value: 1024, published: "CUDA C Programming Guide"}
    grid_x: {value: 65535, published: "CUDA C Programming Guide"}
  registers:
    count: {value: 32768, published: "CUDA C Programming Guide"}
    per_thread: {value: 63, published: "CUDA C Programming Guide"}
    unit: {value: 64, assumed: "not published"}
    parts: {value: 2, assumed: "not published"}
  tensor:
    macs: {value: 0, published: "NVIDIA's Fermi white paper and GTX 480 specifications"}
  code:
    l0_size: {value: 0, published: "Jia et al., arXiv 1804.06826"}
    instruction: {value: 8B, published: "Jia et al., arXiv 1804.06826"}
    l1_size: {value: 4KiB, assumed: "not published"}
  shared:
    sizes: {value: 16 48, published: "CUDA C Programming Guide"}
    block_size: {value: 48KiB, published: "CUDA C Programming Guide"}
    width: {value: 64B, published: "CUDA C Programming Guide"}
    latency: {value: 50, assumed: "attributed to Volkov, UCB/EECS-2016-143"}
    unit: {value: 128B, assumed: "not published"}
    atomic_latency: {value: 190, assumed: "not published"}
    atomic_interval: {value: 200, assumed: "not published"}
  l1:
    size: {value: 64KiB, published: "CUDA C Programming Guide"}
    holds_shared: {value: true, published: "CUDA C Programming Guide"}
    loads: {value: all, published: "CUDA C Programming Guide"}
    latency: {value: 80, assumed: "not published"}
    width: {value: 64B, assumed: "not published"}
  l2:
    size: {value: 768KiB, published: "CUDA C Programming Guide"}
    latency: {value: 250, assumed: "not published"}
    width: {value: 192B, assumed: "not published"}
    slices: {value: 12, assumed: "not published"}
    atomic_interval: {value: 18, assumed: "not published"}
  constant:
    size: {value: 8KiB, published: "CUDA C Programming Guide"}
    latency: {value: 46, assumed: "not published"}
  unified:
    faults: {value: false, published: "CUDA C Programming Guide"}
  latency:
    fp32: {value: 18, assumed: "attributed to Volkov, UCB/EECS-2016-143"}
    integer: {value: 18, assumed: "attributed to Volkov, UCB/EECS-2016-143"}
    multiply: {value: 20, assumed: "not published"}
    fp64: {value: 22, assumed: "not published"}
    special: {value: 40, assumed: "not published"}
    branch: {value: 18, assumed: "not published"}
    barrier: {value: 30, assumed: "not published"}
  tlb:
    page: {value: 128KiB, assumed: "not published"}
    l1_reach: {value: 2MiB, assumed: "not published"}
    l2_reach: {value: 128MiB, assumed: "not published"}
hbm:
  stacks: {value: 12, derived: "from the bus, capacity and rate in NVIDIA's Fermi white paper and GTX 480 specifications"}
  stack_size: {value: 128MiB, derived: "from the bus, capacity and rate in NVIDIA's Fermi white paper and GTX 480 specifications"}
  stack_bandwidth: {value: 14.784GB/s, derived: "from the bus, capacity and rate in NVIDIA's Fermi white paper and GTX 480 specifications"}
  stack_channels: {value: 1, published: "GDDR5"}
  pseudo_channels: {value: 1, published: "GDDR5"}
  page: {value: 2KiB, published: "GDDR5"}
  timing_set: {value: gddr5, assumed: "the real timings are not public"}
  ecc: {value: none, published: "a GeForce board"}
  latency: {value: 180ns, derived: "fitted to the 513 cycles of a load from DRAM, Volkov, UCB/EECS-2016-143"}
  efficiency: {value: 0.85, assumed: "not published"}
  queue: {value: 1024, assumed: "not published"}
  energy:
    activate: {value: 0, assumed: "GDDR5's 14 pJ a bit in O'Connor et al., MICRO 2017"}
    read: {value: 3.584nJ, assumed: "GDDR5's 14 pJ a bit in O'Connor et al., MICRO 2017"}
    write: {value: 3.584nJ, assumed: "GDDR5's 14 pJ a bit in O'Connor et al., MICRO 2017"}
energy:
  hbm_byte: {value: 112pJ, assumed: "GDDR5's 14 pJ a bit in O'Connor et al., MICRO 2017"}
  stack_power: {value: 1W, assumed: "not published"}
  logic_scale: {value: 6, assumed: "for 40 nm"}
area:
  hbm_port: {value: 5, assumed: "not published"}
  logic_scale: {value: 20, assumed: "for 40 nm"}
  other: {value: 200, assumed: "about what is left of the die"}
host:
  bandwidth: {value: 6.4GB/s, assumed: "PCIe 2"}
