format: 1
extends: gpu-v100
description: "NVIDIA P100 (Pascal): 56 SMs with fp16 and fp64, page faults, 16 GiB of HBM2"
unmodelled:
  - graphics and texture sampling
  - register banks
  - several GPUs
  - throttling under load

clock: {value: 1480MHz, published: "NVIDIA's P100 white paper"}
gpu:
  capability: {value: 60, published: "NVIDIA's P100 white paper"}
  sms: {value: 56, published: "NVIDIA's P100 white paper"}
  ecc: {value: secded, published: "NVIDIA's P100 white paper"}
  issue:
    schedulers: {value: 2, published: "NVIDIA's P100 white paper"}
    dispatch: {value: 2, published: "CUDA C Programming Guide"}
    thread_pcs: {value: false, published: "NVIDIA's P100 white paper"}
  lanes:
    fp32: {value: 64, published: "CUDA C Programming Guide"}
    fp64: {value: 32, published: "CUDA C Programming Guide"}
    special: {value: 16, published: "CUDA C Programming Guide"}
    integer: {value: 0, published: "NVIDIA's P100 white paper"}
    fp16: {value: 64, published: "NVIDIA's P100 white paper"}
    multiply: {value: 21, assumed: "three 16-bit products"}
    load_store: {value: 16, measured: "Jia et al., arXiv 1903.07486"}
  limits:
    warps: {value: 64, published: "CUDA C Programming Guide"}
    blocks: {value: 32, published: "CUDA C Programming Guide"}
    block_threads: {value: 1024, published: "CUDA C Programming Guide"}
  registers:
    count: {value: 65536, published: "CUDA C Programming Guide"}
    per_thread: {value: 255, published: "CUDA C Programming Guide"}
    parts: {value: 2, published: "cuda_occupancy.h"}
  tensor:
    macs: {value: 0, published: "NVIDIA's P100 white paper"}
  code:
    l0_size: {value: 0, published: "Jia et al., arXiv 1804.06826"}
    instruction: {value: 8B, published: "Jia et al., arXiv 1804.06826"}
    l1_size: {value: 8KiB, measured: "Jia et al., arXiv 1903.07486"}
  l1:
    size: {value: 24KiB, published: "NVIDIA's P100 white paper"}
    holds_shared: {value: false, published: "NVIDIA's P100 white paper"}
    loads: {value: all, published: "NVIDIA's P100 white paper"}
    latency: {value: 82, measured: "Jia et al., arXiv 1903.07486"}
    width: {value: 31B, measured: "Jia et al., arXiv 1903.07486"}
  l2:
    size: {value: 4MiB, published: "NVIDIA's P100 white paper"}
    slices: {value: 32, assumed: "not published"}
    latency: {value: 234, measured: "Jia et al., arXiv 1903.07486"}
    width: {value: 1223B, derived: "from 78 cycles for 32 threads, and 1624 GB/s at 1328 MHz: Jia et al., arXiv 1903.07486"}
  unified:
    faults: {value: true, published: "NVIDIA's P100 white paper"}
  shared:
    sizes: {value: 64, published: "CUDA C Programming Guide"}
    block_size: {value: 48KiB, published: "CUDA C Programming Guide"}
    latency: {value: 24, measured: "Jia et al., arXiv 1903.07486"}
    atomic_latency: {value: 15, measured: "Jia et al., arXiv 1903.07486"}
    atomic_interval: {value: 2, derived: "from 78 cycles for 32 threads, and 1624 GB/s at 1328 MHz: Jia et al., arXiv 1903.07486"}
  latency:
    branch: {value: 8, assumed: "not published"}
    fp32: {value: 6, measured: "Jia et al., arXiv 1903.07486"}
    integer: {value: 6, measured: "Jia et al., arXiv 1903.07486"}
    multiply: {value: 86, measured: "Jia et al., arXiv 1903.07486"}
    fp16: {value: 6, measured: "Jia et al., arXiv 1903.07486"}
    fp64: {value: 8, measured: "Jia et al., arXiv 1903.07486"}
    special: {value: 14, measured: "Jia et al., arXiv 1903.07486"}
  constant:
    latency: {value: 24, measured: "Jia et al., arXiv 1903.07486"}
  tlb:
    l1_reach: {value: 32MiB, measured: "Jia et al., arXiv 1903.07486"}
    l2_reach: {value: 2GiB, measured: "Jia et al., arXiv 1903.07486"}
hbm:
  stack_size: {value: 4GiB, derived: "from 16 GB at 732 GB/s"}
  stack_bandwidth: {value: 183GB/s, derived: "from 16 GB at 732 GB/s"}
  stacks: {value: 4, published: "NVIDIA's P100 white paper"}
  ecc: {value: secded, published: "NVIDIA's P100 white paper"}
  efficiency: {value: 0.7, measured: "510 GB/s in a copy: Jia et al., arXiv 1903.07486"}
energy:
  logic_scale: {value: 2.2, assumed: "for 16 nm"}
area:
  logic_scale: {value: 3.2, assumed: "for 16 nm"}
  other: {value: 280, assumed: "about what is left of the die"}
