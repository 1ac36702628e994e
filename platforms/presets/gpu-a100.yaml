format: 1
extends: gpu-v100
description: "NVIDIA A100 (Ampere): 108 SMs with bf16 and tf32, 40 GiB of HBM2"
unmodelled:
  - graphics and texture sampling
  - register banks
  - several GPUs
  - throttling under load
  - 2:4 sparsity
  - mbarrier
  - the L2's two partitions

clock: {value: 1410MHz, published: "NVIDIA's A100 white paper"}
gpu:
  capability: {value: 80, published: "NVIDIA's A100 white paper"}
  sms: {value: 108, published: "NVIDIA's A100 white paper"}
  ecc: {value: secded, published: "NVIDIA's A100 white paper"}
  issue:
    schedulers: {value: 4, published: "NVIDIA's A100 white paper"}
    dispatch: {value: 1, published: "CUDA C Programming Guide"}
    thread_pcs: {value: true, published: "NVIDIA's A100 white paper"}
  lanes:
    fp32: {value: 64, published: "CUDA C Programming Guide"}
    fp64: {value: 32, published: "CUDA C Programming Guide"}
    special: {value: 16, published: "CUDA C Programming Guide"}
    integer: {value: 64, published: "NVIDIA's A100 white paper"}
    multiply: {value: 64, published: "CUDA C Programming Guide"}
    fp16: {value: 128, published: "NVIDIA's A100 white paper"}
  limits:
    warps: {value: 64, published: "CUDA C Programming Guide"}
    blocks: {value: 32, published: "CUDA C Programming Guide"}
    block_threads: {value: 1024, published: "CUDA C Programming Guide"}
  registers:
    count: {value: 65536, published: "CUDA C Programming Guide"}
    per_thread: {value: 255, published: "CUDA C Programming Guide"}
  l1:
    holds_shared: {value: true, published: "NVIDIA's A100 white paper"}
    size: {value: 192KiB, published: "NVIDIA's A100 white paper"}
    latency: {value: 38, measured: "Luo et al., arXiv 2402.13499"}
    width: {value: 107B, measured: "Luo et al., arXiv 2402.13499"}
  tensor:
    macs: {value: 1024, published: "NVIDIA's A100 white paper"}
    step_macs: {value: 2048, measured: "Abdelkhalik et al., arXiv 2208.11174"}
    block: {value: 8, measured: "Khattak and Mikaitis, doi:10.1145/3830409"}
    aligned_bits: {value: 24, measured: "Khattak and Mikaitis, doi:10.1145/3830409"}
    latency:
      fp32: {value: 17, derived: "25 cycles for an m16n8k16, less its step: Luo et al., arXiv 2402.13499"}
      fp16: {value: 17, derived: "25 cycles for an m16n8k16, less its step: Luo et al., arXiv 2402.13499"}
      integer: {value: 17, assumed: "as for fp16"}
  l2:
    size: {value: 40MiB, published: "NVIDIA's A100 white paper"}
    slices: {value: 80, published: "NVIDIA's A100 white paper"}
    latency: {value: 262, measured: "Luo et al., arXiv 2402.13499"}
    width: {value: 2008B, measured: "Luo et al., arXiv 2402.13499"}
  shared:
    sizes: {value: 0 8 16 32 64 100 132 164, published: "CUDA C Programming Guide"}
    block_size: {value: 163KiB, published: "CUDA C Programming Guide"}
    unit: {value: 128B, published: "cuda_occupancy.h"}
    reserved: {value: 1KiB, published: "cuda_occupancy.h"}
    latency: {value: 29, measured: "Luo et al., arXiv 2402.13499"}
  latency:
    fp32: {value: 4, measured: "Abdelkhalik et al., arXiv 2208.11174"}
  tlb:
    l2_reach: {value: 64GiB, assumed: "not published"}
hbm:
  stacks: {value: 5, published: "NVIDIA's A100 white paper"}
  ecc: {value: secded, published: "NVIDIA's A100 white paper"}
  stack_size: {value: 8GiB, derived: "from 40 GB at 1555 GB/s"}
  stack_bandwidth: {value: 311GB/s, derived: "from 40 GB at 1555 GB/s"}
  height: {value: 8, assumed: "not published"}
  timing_set: {value: hbm2e, assumed: "not published"}
  efficiency: {value: 0.88, assumed: "not published"}
  latency: {value: 140ns, derived: "fitted to the 466 cycles of a load from DRAM, Luo et al., arXiv 2402.13499"}
host:
  bandwidth: {value: 25.6GB/s, assumed: "twice that of PCIe 3"}
energy:
  logic_scale: {value: 1, assumed: "for 7 nm"}
area:
  logic_scale: {value: 1, assumed: "for 7 nm"}
  other: {value: 380, assumed: "about what is left of the die"}
