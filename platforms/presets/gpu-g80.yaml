format: 1
extends: gpu-v100
description: "NVIDIA GeForce 8800 GTX (Tesla): 16 SMs of 8 lanes, no data cache, GDDR3"
unmodelled:
  - graphics and texture sampling
  - register banks
  - several GPUs
  - throttling under load
  - the MUL that its special-function units can add

clock: {value: 1350MHz, published: "NVIDIA's 8800 GTX specifications"}
gpu:
  capability: {value: 10, published: "NVIDIA's 8800 GTX specifications"}
  sms: {value: 16, published: "NVIDIA's 8800 GTX specifications"}
  fma: {value: false, published: "CUDA C Programming Guide"}
  coalescing: {value: in_order, published: "CUDA C Programming Guide"}
  ecc: {value: none, published: "CUDA C Programming Guide"}
  port_width: {value: 16B, assumed: "not published"}
  issue:
    schedulers: {value: 1, published: "NVIDIA's 8800 GTX specifications"}
    dispatch: {value: 1, published: "CUDA C Programming Guide"}
    thread_pcs: {value: false, published: "CUDA C Programming Guide"}
    interval: {value: 2, published: "CUDA C Programming Guide"}
    static: {value: false, published: "CUDA C Programming Guide"}
    policy: {value: round_robin, assumed: "not published"}
  lanes:
    fp32: {value: 8, published: "CUDA C Programming Guide"}
    fp64: {value: 0, published: "CUDA C Programming Guide"}
    special: {value: 2, published: "CUDA C Programming Guide"}
    integer: {value: 0, published: "CUDA C Programming Guide"}
    multiply: {value: 2, assumed: "four 24-bit products"}
    load_store: {value: 8, assumed: "not published"}
  limits:
    warps: {value: 24, published: "CUDA C Programming Guide"}
    blocks: {value: 8, published: "CUDA C Programming Guide"}
    block_threads: {value: 512, published: "CUDA C Programming Guide"}
    grid_x: {value: 65535, published: "CUDA C Programming Guide"}
  registers:
    count: {value: 8192, published: "CUDA C Programming Guide"}
    per_thread: {value: 124, published: "CUDA C Programming Guide"}
    parts: {value: 1, assumed: "not published"}
  tensor:
    macs: {value: 0, published: "CUDA C Programming Guide"}
  code:
    l0_size: {value: 0, published: "Jia et al., arXiv 1804.06826"}
    instruction: {value: 8B, published: "Jia et al., arXiv 1804.06826"}
    l1_size: {value: 4KiB, assumed: "not published"}
  shared:
    sizes: {value: 16, published: "CUDA C Programming Guide"}
    block_size: {value: 16KiB, published: "CUDA C Programming Guide"}
    banks: {value: 16, published: "CUDA C Programming Guide"}
    width: {value: 32B, published: "CUDA C Programming Guide"}
    multicast: {value: false, published: "CUDA C Programming Guide"}
    latency: {value: 36, assumed: "attributed to Volkov, UCB/EECS-2016-143"}
    unit: {value: 512B, assumed: "not published"}
  l1:
    size: {value: 0, published: "CUDA C Programming Guide"}
    holds_shared: {value: false, published: "CUDA C Programming Guide"}
    width: {value: 32B, assumed: "not published"}
  l2:
    size: {value: 0, published: "CUDA C Programming Guide"}
    latency: {value: 250, assumed: "not published"}
    width: {value: 96B, assumed: "not published"}
    slices: {value: 6, derived: "one for each 64 bits of the bus"}
  constant:
    size: {value: 8KiB, published: "CUDA C Programming Guide"}
    latency: {value: 56, assumed: "not published"}
  unified:
    faults: {value: false, published: "CUDA C Programming Guide"}
  latency:
    multiply: {value: 80, assumed: "four 24-bit products"}
    fp32: {value: 20, assumed: "attributed to Volkov, UCB/EECS-2016-143"}
    integer: {value: 20, assumed: "attributed to Volkov, UCB/EECS-2016-143"}
    special: {value: 40, assumed: "not published"}
    branch: {value: 20, assumed: "not published"}
    barrier: {value: 34, assumed: "not published"}
hbm:
  stacks: {value: 6, derived: "from the bus, capacity and rate in NVIDIA's 8800 GTX specifications"}
  stack_size: {value: 128MiB, derived: "from the bus, capacity and rate in NVIDIA's 8800 GTX specifications"}
  stack_bandwidth: {value: 14.4GB/s, derived: "from the bus, capacity and rate in NVIDIA's 8800 GTX specifications"}
  stack_channels: {value: 1, published: "GDDR3"}
  pseudo_channels: {value: 1, published: "GDDR3"}
  page: {value: 2KiB, published: "GDDR3"}
  timing_set: {value: gddr3, assumed: "the real timings are not public"}
  ecc: {value: none, published: "NVIDIA's 8800 GTX specifications"}
  bank_groups: {value: 1, published: "GDDR3"}
  group_banks: {value: 8, published: "GDDR3"}
  latency: {value: 138ns, derived: "fitted to the 444 cycles of a load from DRAM, Volkov, UCB/EECS-2016-143"}
  efficiency: {value: 0.85, assumed: "not published"}
  queue: {value: 512, assumed: "not published"}
  energy:
    activate: {value: 0, assumed: "GDDR5's 14 pJ a bit in O'Connor et al., MICRO 2017"}
    read: {value: 3.584nJ, assumed: "GDDR5's 14 pJ a bit in O'Connor et al., MICRO 2017"}
    write: {value: 3.584nJ, assumed: "GDDR5's 14 pJ a bit in O'Connor et al., MICRO 2017"}
energy:
  hbm_byte: {value: 112pJ, assumed: "GDDR5's 14 pJ a bit in O'Connor et al., MICRO 2017"}
  stack_power: {value: 1W, assumed: "not published"}
  logic_scale: {value: 12, assumed: "for 90 nm"}
area:
  hbm_port: {value: 5, assumed: "not published"}
  logic_scale: {value: 50, assumed: "for 90 nm"}
  other: {value: 170, assumed: "about what is left of the die"}
host:
  bandwidth: {value: 3.2GB/s, assumed: "PCIe 1"}
