format: 1
kind: gpu
description: "NVIDIA V100 (Volta): 80 SMs with tensor cores, 16 GiB of HBM2"
unmodelled:
  - graphics and texture sampling
  - register banks
  - several GPUs
  - throttling under load

clock: {value: 1530MHz, published: "NVIDIA's V100 white paper"}
launch_latency: {value: 0, assumed: "a time runs from the first block to the last"}
gpu:
  capability: {value: 70, published: "NVIDIA's V100 white paper"}
  sms: {value: 80, published: "NVIDIA's V100 white paper"}
  fma: {value: true, published: "NVIDIA's V100 white paper"}
  ecc: {value: secded, published: "NVIDIA's V100 white paper"}
  coalescing: {value: sectors, published: "CUDA C Programming Guide"}
  port_width: {value: 64B, assumed: "not published"}
  issue:
    schedulers: {value: 4, published: "NVIDIA's V100 white paper"}
    dispatch: {value: 1, published: "CUDA C Programming Guide"}
    interval: {value: 1, published: "NVIDIA's V100 white paper"}
    partitioned: {value: true, published: "NVIDIA's V100 white paper"}
    fp64_blocks: {value: false, published: "NVIDIA's V100 white paper"}
    thread_pcs: {value: true, published: "NVIDIA's V100 white paper"}
    policy: {value: greedy, assumed: "as in GPGPU-Sim; the real one is not public"}
    static: {value: true, measured: "Jia et al., arXiv 1903.07486"}
  lanes:
    fp32: {value: 64, published: "CUDA C Programming Guide"}
    fp64: {value: 32, published: "CUDA C Programming Guide"}
    special: {value: 16, published: "CUDA C Programming Guide"}
    integer: {value: 64, published: "NVIDIA's V100 white paper"}
    multiply: {value: 64, published: "CUDA C Programming Guide"}
    fp16: {value: 64, published: "CUDA C Programming Guide"}
    load_store: {value: 32, measured: "Jia et al., arXiv 1903.07486"}
  limits:
    warps: {value: 64, published: "CUDA C Programming Guide"}
    blocks: {value: 32, published: "CUDA C Programming Guide"}
    block_threads: {value: 1024, published: "CUDA C Programming Guide"}
    grid_x: {value: 2147483647, published: "CUDA C Programming Guide"}
  registers:
    count: {value: 65536, published: "CUDA C Programming Guide"}
    per_thread: {value: 255, published: "CUDA C Programming Guide"}
    unit: {value: 256, published: "cuda_occupancy.h"}
    parts: {value: 4, published: "cuda_occupancy.h"}
  tensor:
    macs: {value: 512, published: "NVIDIA's V100 white paper"}
    clock: {value: 0, published: "NVIDIA's V100 white paper"}
    step_macs: {value: 256, measured: "Raihan et al., arXiv 1811.08309"}
    block: {value: 4, measured: "Khattak and Mikaitis, doi:10.1145/3830409"}
    aligned_bits: {value: 23, measured: "Khattak and Mikaitis, doi:10.1145/3830409"}
    latency:
      fp32: {value: 22, derived: "54 and 64 cycles for a wmma, less its steps: Raihan et al., arXiv 1811.08309"}
      fp16: {value: 32, derived: "54 and 64 cycles for a wmma, less its steps: Raihan et al., arXiv 1811.08309"}
      integer: {value: 22, assumed: "it has no integer mode"}
  l1:
    size: {value: 128KiB, published: "NVIDIA's V100 white paper"}
    holds_shared: {value: true, published: "NVIDIA's V100 white paper"}
    loads: {value: all, published: "NVIDIA's V100 white paper"}
    latency: {value: 28, measured: "Jia et al., arXiv 1903.07486"}
    width: {value: 108B, measured: "Jia et al., arXiv 1903.07486"}
  l2:
    size: {value: 6MiB, published: "NVIDIA's V100 white paper"}
    compression: {value: false, published: "NVIDIA's V100 white paper"}
    latency: {value: 193, measured: "Jia et al., arXiv 1903.07486"}
    width: {value: 1562B, derived: "from 2155 GB/s at 1380 MHz: Jia et al., arXiv 1903.07486"}
    atomic_interval: {value: 1, assumed: "not published"}
    slices: {value: 64, assumed: "as in Accel-Sim"}
  unified:
    faults: {value: true, published: "NVIDIA's V100 white paper"}
    prefetch: {value: true, published: "NVIDIA's open nvidia-uvm driver"}
    batch: {value: 256, published: "NVIDIA's open nvidia-uvm driver"}
    fault_latency: {value: 45us, assumed: "the model value of Ganguly et al., ISCA 2019"}
  shared:
    sizes: {value: 0 8 16 32 64 96, published: "CUDA C Programming Guide"}
    block_size: {value: 96KiB, published: "CUDA C Programming Guide"}
    banks: {value: 32, published: "CUDA C Programming Guide"}
    bank_bytes: {value: 4B, published: "CUDA C Programming Guide"}
    width: {value: 128B, published: "CUDA C Programming Guide"}
    multicast: {value: true, published: "CUDA C Programming Guide"}
    unit: {value: 256B, published: "cuda_occupancy.h"}
    reserved: {value: 0, published: "cuda_occupancy.h"}
    latency: {value: 19, measured: "Jia et al., arXiv 1903.07486"}
    atomic_latency: {value: 6, measured: "Jia et al., arXiv 1903.07486"}
    atomic_interval: {value: 2, derived: "from 66 cycles for 32 threads: Jia et al., arXiv 1903.07486"}
  latency:
    fp32: {value: 4, measured: "Jia et al., arXiv 1903.07486"}
    integer: {value: 4, measured: "Jia et al., arXiv 1903.07486"}
    multiply: {value: 5, measured: "Jia et al., arXiv 1903.07486"}
    fp16: {value: 6, measured: "Jia et al., arXiv 1903.07486"}
    fp64: {value: 8, measured: "Jia et al., arXiv 1903.07486"}
    special: {value: 14, measured: "Jia et al., arXiv 1903.07486"}
    branch: {value: 6, assumed: "not published"}
    barrier: {value: 18, assumed: "not published"}
  constant:
    size: {value: 2KiB, measured: "Jia et al., arXiv 1903.07486"}
    latency: {value: 27, measured: "Jia et al., arXiv 1903.07486"}
    width: {value: 4B, assumed: "not published"}
  code:
    instruction: {value: 16B, measured: "Jia et al., arXiv 1903.07486"}
    l0_size: {value: 12KiB, measured: "Jia et al., arXiv 1903.07486"}
    l1_size: {value: 128KiB, measured: "Jia et al., arXiv 1903.07486"}
  tlb:
    page: {value: 2MiB, measured: "Jia et al., arXiv 1903.07486"}
    l1_reach: {value: 32MiB, measured: "Jia et al., arXiv 1903.07486"}
    l2_reach: {value: 8GiB, measured: "Jia et al., arXiv 1903.07486"}
    l2_latency: {value: 16, assumed: "not published"}
    walk_latency: {value: 320, assumed: "as measured on T4: Jia et al., arXiv 1903.07486"}
host:
  bandwidth: {value: 12.8GB/s, measured: "11.9 GiB/s over PCIe 3: Ganguly et al., ISCA 2019"}
  latency: {value: 750ns, derived: "from 10.4 GiB/s in copies of 64 KiB: Ganguly et al., ISCA 2019"}
hbm:
  model: fast
  ecc: {value: secded, published: "NVIDIA's V100 white paper"}
  stacks: {value: 4, published: "NVIDIA's V100 white paper"}
  height: {value: 4, published: "NVIDIA's V100 white paper"}
  stack_size: {value: 4GiB, derived: "from 16 GB at 900 GB/s"}
  stack_bandwidth: {value: 225GB/s, derived: "from 16 GB at 900 GB/s"}
  stack_channels: {value: 8, published: "HBM2"}
  pseudo_channels: {value: 2, published: "HBM2"}
  bank_groups: {value: 4, published: "HBM2"}
  group_banks: {value: 4, published: "HBM2"}
  burst: {value: 32B, published: "HBM2"}
  page: {value: 1KiB, published: "HBM2"}
  address_map: {value: row sid bank group stack channel pseudo column, assumed: "our own design; the real one is not public"}
  address_hash: {value: true, assumed: "our own design; the real one is not public"}
  queue: {value: 4096, assumed: "our own design; the real one is not public"}
  spare_pages: {value: 64, assumed: "our own design; the real one is not public"}
  write_rate: {value: 1, assumed: "our own design; the real one is not public"}
  scrub_rate: {value: 0, assumed: "our own design; the real one is not public"}
  latency: {value: 114ns, derived: "fitted to the 375 cycles of a load from DRAM, Jia et al., arXiv 1804.06826"}
  efficiency: {value: 0.83, measured: "750 GB/s in a copy: Jia et al., arXiv 1903.07486"}
  timing_set: {value: hbm2, assumed: "the real timings are not public"}
  controller:
    scheduler: {value: fr_fcfs, assumed: "our own design; the real one is not public"}
    page_policy: {value: open, assumed: "our own design; the real one is not public"}
    refresh: {value: all_bank, assumed: "our own design; the real one is not public"}
    read_queue: {value: 128, assumed: "our own design; the real one is not public"}
    write_queue: {value: 128, assumed: "our own design; the real one is not public"}
    bank_queue: {value: 8, assumed: "our own design; the real one is not public"}
    row_hit_cap: {value: 16, assumed: "our own design; the real one is not public"}
    check_cache: {value: 16, assumed: "our own design; the real one is not public"}
  energy:
    activate: {value: 414pJ, assumed: "half of a 128-bit channel's in DRAMsim3's HBM2"}
    read: {value: 402pJ, assumed: "half of a 128-bit channel's in DRAMsim3's HBM2"}
    write: {value: 534pJ, assumed: "half of a 128-bit channel's in DRAMsim3's HBM2"}
    refresh: {value: 30.42nJ, assumed: "half of a 128-bit channel's in DRAMsim3's HBM2"}
    open_power: {value: 33mW, assumed: "half of a 128-bit channel's in DRAMsim3's HBM2"}
    closed_power: {value: 24mW, assumed: "half of a 128-bit channel's in DRAMsim3's HBM2"}
energy:
  instruction: {value: 50pJ, assumed: "at 7 nm"}
  lane_op: {value: 6pJ, assumed: "at 7 nm"}
  tensor_mac: {value: 0.8pJ, assumed: "at 7 nm"}
  l1_byte: {value: 1.75pJ, assumed: "at 7 nm"}
  l2_byte: {value: 8pJ, assumed: "at 7 nm"}
  hbm_byte: {value: 44pJ, assumed: "as on tpu-v4"}
  stack_power: {value: 3W, assumed: "as on tpu-v4"}
  static_per_mm2: {value: 60mW, assumed: "not published"}
  logic_scale: {value: 2, assumed: "for 12 nm"}
area:
  lane: {value: 0.005, assumed: "at 7 nm"}
  tensor_mac: {value: 0.00067, assumed: "at 7 nm"}
  sram_mib: {value: 0.875, assumed: "at 7 nm"}
  scheduler: {value: 0.2, assumed: "at 7 nm"}
  hbm_port: {value: 15, assumed: "as on tpu-v4"}
  logic_scale: {value: 2.8, assumed: "for 12 nm"}
  other: {value: 160, assumed: "about what is left of the die"}
