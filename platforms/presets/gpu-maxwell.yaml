format: 1
extends: gpu-v100
description: "NVIDIA M40 (Maxwell): 24 SMs in four partitions, 12 GiB of GDDR5"
unmodelled:
  - graphics and texture sampling
  - register banks
  - several GPUs
  - throttling under load
  - its optional ECC

clock: {value: 1114MHz, published: "NVIDIA's V100 white paper and M40 specifications"}
gpu:
  capability: {value: 52, published: "NVIDIA's V100 white paper and M40 specifications"}
  sms: {value: 24, published: "NVIDIA's V100 white paper and M40 specifications"}
  port_width: {value: 32B, assumed: "not published"}
  ecc: {value: none, assumed: "not published"}
  issue:
    schedulers: {value: 4, published: "NVIDIA's V100 white paper and M40 specifications"}
    dispatch: {value: 2, published: "CUDA C Programming Guide"}
    thread_pcs: {value: false, published: "CUDA C Programming Guide"}
    partitioned: {value: true, published: "CUDA C Programming Guide"}
  lanes:
    fp32: {value: 128, published: "CUDA C Programming Guide"}
    fp64: {value: 4, published: "CUDA C Programming Guide"}
    special: {value: 32, published: "CUDA C Programming Guide"}
    integer: {value: 0, published: "CUDA C Programming Guide"}
    multiply: {value: 42, assumed: "three 16-bit products"}
  limits:
    warps: {value: 64, published: "CUDA C Programming Guide"}
    blocks: {value: 32, published: "CUDA C Programming Guide"}
    block_threads: {value: 1024, published: "CUDA C Programming Guide"}
  registers:
    count: {value: 65536, published: "CUDA C Programming Guide"}
    per_thread: {value: 255, published: "CUDA C Programming Guide"}
  tensor:
    macs: {value: 0, published: "CUDA C Programming Guide"}
  code:
    l0_size: {value: 0, published: "Jia et al., arXiv 1804.06826"}
    instruction: {value: 8B, published: "Jia et al., arXiv 1804.06826"}
    l1_size: {value: 8KiB, measured: "Jia et al., arXiv 1903.07486, on M60"}
  shared:
    sizes: {value: 96, published: "CUDA C Programming Guide"}
    block_size: {value: 48KiB, published: "CUDA C Programming Guide"}
    latency: {value: 23, measured: "Jia et al., arXiv 1903.07486, on M60"}
    atomic_latency: {value: 17, measured: "Jia et al., arXiv 1903.07486, on M60"}
  l1:
    size: {value: 24KiB, published: "CUDA C Programming Guide"}
    holds_shared: {value: false, published: "CUDA C Programming Guide"}
    loads: {value: read_only, published: "CUDA C Programming Guide"}
    latency: {value: 82, measured: "Jia et al., arXiv 1903.07486, on M60"}
    width: {value: 16B, measured: "Jia et al., arXiv 1903.07486, on M60"}
  l2:
    size: {value: 3MiB, published: "CUDA C Programming Guide"}
    slices: {value: 24, assumed: "not published"}
    latency: {value: 207, measured: "Jia et al., arXiv 1903.07486, on M60"}
    width: {value: 568B, derived: "446 GB/s, scaled from 2 MiB to 3: Jia et al., arXiv 1903.07486, on M60"}
  unified:
    faults: {value: false, published: "CUDA C Programming Guide"}
  latency:
    multiply: {value: 18, assumed: "three 16-bit products"}
    fp32: {value: 6, assumed: "attributed to Volkov, UCB/EECS-2016-143"}
    integer: {value: 6, assumed: "attributed to Volkov, UCB/EECS-2016-143"}
    fp64: {value: 48, assumed: "not published"}
    branch: {value: 8, assumed: "not published"}
  constant:
    latency: {value: 25, measured: "Jia et al., arXiv 1903.07486, on M60"}
  tlb:
    page: {value: 128KiB, measured: "Jia et al., arXiv 1903.07486, on M60"}
    l1_reach: {value: 2MiB, measured: "Jia et al., arXiv 1903.07486, on M60"}
    l2_reach: {value: 128MiB, measured: "Jia et al., arXiv 1903.07486, on M60"}
hbm:
  stacks: {value: 12, derived: "from the bus, capacity and rate in NVIDIA's V100 white paper and M40 specifications"}
  stack_size: {value: 1GiB, derived: "from the bus, capacity and rate in NVIDIA's V100 white paper and M40 specifications"}
  stack_bandwidth: {value: 24GB/s, derived: "from the bus, capacity and rate in NVIDIA's V100 white paper and M40 specifications"}
  stack_channels: {value: 1, published: "GDDR5"}
  pseudo_channels: {value: 1, published: "GDDR5"}
  page: {value: 2KiB, published: "GDDR5"}
  timing_set: {value: gddr5, assumed: "the real timings are not public"}
  ecc: {value: none, assumed: "with ECC turned off"}
  latency: {value: 137ns, derived: "fitted to the 368 cycles of a load from DRAM, Jia et al., arXiv 1903.07486, on M60"}
  efficiency: {value: 0.79, measured: "in a copy: Jia et al., arXiv 1903.07486, on M60"}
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
  other: {value: 180, assumed: "about what is left of the die"}
