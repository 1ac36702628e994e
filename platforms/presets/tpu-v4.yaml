format: 1
description: "TPU v4: two TensorCores with four 128x128 MXUs each, CMEM, 32 GiB of HBM2"
unmodelled:
  - the measured MXU latency of 83 cycles (ours is rows + cols - 1)

clock: {value: 1050MHz, published: "Jouppi et al., TPU v4, ISCA 2023"}
cores: {value: 2, published: "jax-ml/jax, tpu_info.py"}
sync_latency: {value: 25, derived: "fitted to the 752 cycles of a round trip between cores, tpu-v4-latency-numbers"}
launch_latency: {value: 0, assumed: "the measured copies are timed inside a program"}
device_cores: {value: 0, published: "both cores act as one device: Cloud TPU documentation"}
scalar:
  ram_size: {value: 64MiB, assumed: "our own design; the real one is not public"}
  issue_width: {value: 64B, assumed: "our own design; the real one is not public"}
  queue_depth: {value: 32, assumed: "our own design; the real one is not public"}
  quantum: {value: 1000, assumed: "changes host time only"}
  cycles:
    multiply: {value: 1, assumed: "our own design; the real one is not public"}
    divide: {value: 1, assumed: "our own design; the real one is not public"}
    load: {value: 1, assumed: "our own design; the real one is not public"}
    taken_branch: {value: 1, assumed: "our own design; the real one is not public"}
    float: {value: 1, assumed: "our own design; the real one is not public"}
    float_divide: {value: 1, assumed: "our own design; the real one is not public"}
smem:
  size: {value: 1MiB, published: "jax-ml/jax, tpu_info.py"}
  latency: {value: 4, measured: "ayaka14732/tpu-v4-latency-numbers"}
  ecc: {value: none, assumed: "not published"}
shared_ram:
  size: {value: 1MiB, assumed: "our own design, for firmware"}
  latency: {value: 16, assumed: "our own design, for firmware"}
units: none
windows: none
mxu:
  block: systolic
  count: {value: 4, published: "jax-ml/jax, tpu_info.py"}
  rows: {value: 128, published: "jax-ml/jax, tpu_info.py"}
  cols: {value: 128, published: "jax-ml/jax, tpu_info.py"}
  rows_per_cycle:
    bf16: {value: 1, derived: "from 275 TFLOP/s"}
    int8: {value: 1, derived: "from 275 TOP/s"}
    fp8: {value: 1, assumed: "it has no fp8, which is widened on the way in"}
  weight_rows_per_cycle: {value: 1, assumed: "not published"}
  latency: {value: 0, assumed: "that of a plain systolic array, as our RTL is"}
  swap_latency: {value: 0, assumed: "not published"}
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
  block: vector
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
  ecc: {value: none, assumed: "not published"}
dma:
  count: {value: 4, assumed: "our own design; the real one is not public"}
  collective_depth: {value: 1024, assumed: "our own design; the real one is not public"}
  in_flight: {value: 8, assumed: "our own design; the real one is not public"}
  latency: {value: 264, derived: "fitted to the copies of tpu-v4-latency-numbers, as the next two are"}
  core_latency: {value: 42, derived: "HBM is that much nearer to CMEM than to VMEM"}
  posted_cycles: {value: 66, derived: "a copy to HBM is that much quicker than one from it"}
  index_interval: {value: 10, assumed: "as measured on a v7x, in docs/pallas/tpu/sparsecore.md of jax-ml/jax"}
  core_link_width: {value: 1KiB, measured: "ayaka14732/tpu-v4-latency-numbers"}
  core_link_latency: {value: 74, derived: "fitted to the 415 and 752 cycles of copies between cores, tpu-v4-latency-numbers"}
host:
  bandwidth: {value: 16GB/s, published: "jax-ml/scaling-book, as a round figure"}
  latency: {value: 500ns, assumed: "usual for PCIe"}
cmem:
  size: {value: 128MiB, published: "jax-ml/jax, tpu_info.py"}
  read_width: {value: 2KiB, measured: "ayaka14732/tpu-v4-latency-numbers"}
  write_width: {value: 1KiB, measured: "ayaka14732/tpu-v4-latency-numbers"}
  ports: {value: 2, measured: "each core keeps its rate beside the other, tpu-v4-latency-numbers"}
  ecc: {value: none, assumed: "not published"}
hbm:
  block: none
  model: fast
  ecc: {value: secded, assumed: "HBM2 has the check pins"}
  stacks: {value: 4, published: "Jouppi et al., arXiv 2606.15870"}
  stack_size: {value: 8GiB, derived: "from 32 GiB"}
  stack_bandwidth: {value: 300GB/s, derived: "from 1200 GB/s"}
  stack_channels: {value: 8, published: "HBM2"}
  pseudo_channels: {value: 2, published: "HBM2"}
  height: {value: 8, assumed: "dies of 8 Gb"}
  bank_groups: {value: 4, published: "HBM2"}
  group_banks: {value: 4, published: "HBM2"}
  burst: {value: 32B, published: "HBM2"}
  page: {value: 1KiB, published: "HBM2"}
  address_map: {value: row sid bank group stack channel pseudo column, assumed: "our own design"}
  address_hash: {value: true, assumed: "our own design; the real one is not public"}
  queue: {value: 32, assumed: "our own design; the real one is not public"}
  latency: {value: 82ns, derived: "fitted to copies of 4 KiB and up from HBM, tpu-v4-latency-numbers"}
  efficiency: {value: 0.81, measured: "973 GB/s reading, tpu-v4-latency-numbers"}
  write_rate: {value: 1.07, measured: "1023 to 1075 GB/s writing, tpu-v4-latency-numbers"}
  scrub_rate: {value: 0, assumed: "a real patrol takes hours, and so meets no short run"}
  spare_pages: {value: 64, assumed: "our own design; the real one is not public"}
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
  timing_set: {value: hbm2, assumed: "the real timings are not public"}
sparsecore:
  count: {value: 4, published: "Jouppi et al., TPU v4, ISCA 2023"}
  tiles: {value: 16, published: "Jouppi et al., TPU v4, ISCA 2023"}
  lanes: {value: 8, published: "Jouppi et al., TPU v4, ISCA 2023"}
  tile_memory: {value: 160KiB, derived: "from 2.5 MiB a SparseCore"}
  tile_width: {value: 32B, assumed: "the DMA granule of later chips, each cycle"}
  sort_rate: {value: 16, assumed: "one key for each bank; the real rate is not public"}
compiler:
  profile: {value: xla, assumed: "one compiler for every chip from v4 on; its habits were fitted on v6e"}
energy:
  bf16_mac: {value: 0.59pJ, derived: "a bf16 multiply and an fp32 add at 7 nm: Jouppi et al., ISCA 2021, table 2"}
  int8_mac: {value: 0.1pJ, derived: "an int8 multiply and an int32 add, in that table"}
  fp8_mac: {value: 0.45pJ, assumed: "an int8 multiply and an fp32 add"}
  vector_op: {value: 0.85pJ, assumed: "the mean of an fp32 add and multiply"}
  instruction: {value: 10pJ, assumed: "mostly its fetch"}
  vmem_byte: {value: 0.86pJ, derived: "fitted with the next but one to the SRAMs of 8 KB and 1 MB in that table"}
  cmem_byte: {value: 0.86pJ, assumed: "the same banks"}
  wire_byte: {value: 0.95pJ, derived: "fitted to those two SRAMs"}
  logic_scale: {value: 1, published: "7 nm: Jouppi et al., TPU v4, ISCA 2023"}
  nominal_clock: {value: 1050MHz, derived: "the chip's own"}
  voltage_slope: {value: 0.5, assumed: "the threshold is about half of the supply"}
  hbm_byte: {value: 44pJ, derived: "the middle of 250 to 450 pJ for 64 bits of HBM2, in that table"}
  link_byte: {value: 40pJ, assumed: "5 pJ a bit"}
  static_per_mm2: {value: 115mW, derived: "fitted to the least power of 90 W, Cloud TPU documentation"}
  stack_power: {value: 3W, assumed: "not published"}
  link_power: {value: 2W, assumed: "not published"}
area:
  mxu_cell: {value: 0.00067, assumed: "11% of a v4i's 400 mm2"}
  vpu_alu: {value: 0.005, assumed: "with its share of the registers"}
  sram_mib: {value: 0.875, assumed: "28% of a v4i's 400 mm2, for 128 MiB"}
  scalar_core: {value: 2, assumed: "not published"}
  dma_engine: {value: 0.25, assumed: "not published"}
  sparsecore_tile: {value: 0.27, derived: "SparseCores take about 5% of the die: Jouppi et al., TPU v4, ISCA 2023"}
  bus_kib: {value: 0.25, assumed: "not published"}
  logic_scale: {value: 1, published: "7 nm: Jouppi et al., TPU v4, ISCA 2023"}
  int8_share: {value: 0.2, assumed: "about as its energy is to bf16's"}
  fp8_share: {value: 0.75, assumed: "about as its energy is to bf16's"}
  sram_port_share: {value: 0.05, assumed: "further ports are made of more banks"}
  hbm_port: {value: 12, assumed: "not published"}
  hbm_rate: {value: 10, assumed: "not published"}
  ici_port: {value: 6, assumed: "not published"}
  ici_rate: {value: 40, assumed: "not published"}
  other: {value: 130, assumed: "what is left of a die of under 600 mm2"}
ici:
  topology: {value: torus, published: "Jouppi et al., TPU v4, ISCA 2023"}
  link_bandwidth: {value: 50GB/s, published: "Jouppi et al., TPU v4, ISCA 2023"}
  model: flow
  routing: {value: dor, published: "Zu et al., NSDI 2024"}
  arbitration: {value: oldest_first, assumed: "our own design; the real one is not public"}
  ports: {value: 6, published: "Jouppi et al., TPU v4, ISCA 2023"}
  lanes: {value: 1, assumed: "a link acts as one"}
  host_ports: {value: 6, assumed: "a chip can drive all its links at once"}
  efficiency: {value: 0.868, measured: "43.4 GB/s in ayaka14732/tpu-v4-latency-numbers"}
  hop_latency: {value: 460ns, measured: "ayaka14732/tpu-v4-latency-numbers"}
  port_latency: {value: 400ns, derived: "fitted to the 2639 cycles of a round trip to a neighbour, tpu-v4-latency-numbers"}
  ack_latency: {value: 135ns, derived: "fitted to the 1941 cycles of a copy to a neighbour, tpu-v4-latency-numbers"}
  flit: {value: 512B, assumed: "the unit of a DMA"}
  packet_flits: {value: 8, assumed: "our own design; the real one is not public"}
  vcs: {value: 16, assumed: "two classes are published; with eight channels each, an all-to-all fills the links"}
  vc_flits: {value: 128, assumed: "more than a link's round trip"}
  speedup: {value: 4, assumed: "enough that the links limit the rate, and not the router"}
  priority_size: {value: 0, assumed: "our own design; the real one is not public"}
  error_rate: {value: 0, assumed: "not published"}
  awg:
    ports: {value: 0, published: "chips are linked directly"}
    tuning: {value: 0, published: "chips are linked directly"}
pod:
  chips: {value: 4096, published: "Cloud TPU documentation"}
  ring: {value: 0, published: "only whole cubes wrap around: jax-ml/scaling-book"}
  joined: {value: 1, published: "Cloud TPU documentation"}
  cube: {value: 4, published: "Jouppi et al., TPU v4, ISCA 2023"}
  switch_ports: {value: 136, published: "Jouppi et al., TPU v4, ISCA 2023"}
  one_to_many: {value: false, derived: "one switch reaches all 64 cubes"}
  switch_time: {value: 10s, published: "Gemini technical report, 2023"}
