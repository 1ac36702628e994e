format: 1
extends: gpu-a100
description: "NVIDIA H100 SXM5 (Hopper): 132 SMs with fp8, 80 GiB of HBM3"
unmodelled:
  - graphics and texture sampling
  - register banks
  - several GPUs
  - throttling under load
  - wgmma, TMA, clusters, mbarrier and 2:4 sparsity
  - that mma.sync reaches only 63% of the peak; here it reaches all of it

clock: {value: 1980MHz, published: "NVIDIA's H100 white paper"}
gpu:
  capability: {value: 90, published: "NVIDIA's H100 white paper"}
  sms: {value: 132, published: "NVIDIA's H100 white paper"}
  ecc: {value: secded, published: "NVIDIA's H100 white paper"}
  issue:
    schedulers: {value: 4, published: "NVIDIA's H100 white paper"}
    dispatch: {value: 1, published: "CUDA C Programming Guide"}
    thread_pcs: {value: true, published: "NVIDIA's H100 white paper"}
  lanes:
    fp32: {value: 128, published: "CUDA C Programming Guide"}
    fp64: {value: 64, published: "CUDA C Programming Guide"}
    special: {value: 16, published: "CUDA C Programming Guide"}
    integer: {value: 64, published: "NVIDIA's H100 white paper"}
    multiply: {value: 64, published: "CUDA C Programming Guide"}
    fp16: {value: 128, published: "NVIDIA's H100 white paper"}
  limits:
    warps: {value: 64, published: "CUDA C Programming Guide"}
    blocks: {value: 32, published: "CUDA C Programming Guide"}
    block_threads: {value: 1024, published: "CUDA C Programming Guide"}
  registers:
    count: {value: 65536, published: "CUDA C Programming Guide"}
    per_thread: {value: 255, published: "CUDA C Programming Guide"}
  l1:
    holds_shared: {value: true, published: "NVIDIA's H100 white paper"}
    size: {value: 256KiB, published: "NVIDIA's H100 white paper"}
    latency: {value: 41, measured: "Luo et al., arXiv 2402.13499, on H800"}
    width: {value: 124B, measured: "Luo et al., arXiv 2402.13499, on H800"}
  tensor:
    macs: {value: 2048, published: "NVIDIA's H100 white paper"}
    clock: {value: 1830MHz, published: "NVIDIA's H100 white paper"}
    block: {value: 16, measured: "Khattak and Mikaitis, doi:10.1145/3830409"}
    aligned_bits: {value: 25, measured: "Khattak and Mikaitis, doi:10.1145/3830409"}
    latency:
      fp32: {value: 20, derived: "24 cycles for an m16n8k16, less its step: Luo et al., arXiv 2402.13499, on H800"}
      fp16: {value: 20, derived: "24 cycles for an m16n8k16, less its step: Luo et al., arXiv 2402.13499, on H800"}
      integer: {value: 20, assumed: "as for fp16"}
  l2:
    size: {value: 50MiB, published: "NVIDIA's H100 white paper"}
    latency: {value: 263, measured: "Luo et al., arXiv 2402.13499, on H800"}
    width: {value: 3942B, measured: "Luo et al., arXiv 2402.13499, on H800"}
  shared:
    sizes: {value: 0 8 16 32 64 100 132 164 196 228, published: "CUDA C Programming Guide"}
    block_size: {value: 227KiB, published: "CUDA C Programming Guide"}
    latency: {value: 29, measured: "Luo et al., arXiv 2402.13499, on H800"}
  tlb:
    l2_reach: {value: 128GiB, assumed: "not published"}
hbm:
  stacks: {value: 5, published: "NVIDIA's H100 white paper"}
  ecc: {value: secded, published: "NVIDIA's H100 white paper"}
  stack_size: {value: 16GiB, derived: "from 80 GB at 3352 GB/s"}
  stack_bandwidth: {value: 670.4GB/s, derived: "from 80 GB at 3352 GB/s"}
  stack_channels: {value: 16, published: "HBM3"}
  queue: {value: 8192, assumed: "enough for its rate and latency"}
  timing_set: {value: hbm3, assumed: "the real timings are not public"}
  latency: {value: 106ns, derived: "fitted to the 479 cycles of a load from DRAM, Luo et al., arXiv 2402.13499, on H800"}
host:
  bandwidth: {value: 51.2GB/s, assumed: "four times that of PCIe 3"}
energy:
  logic_scale: {value: 0.7, assumed: "for 4 nm"}
area:
  logic_scale: {value: 0.7, assumed: "for 4 nm"}
  other: {value: 340, assumed: "about what is left of the die"}
