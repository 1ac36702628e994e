format: 1
extends: tpu-v4
description: "One HBM2 stack as DRAMsim3 configures it, for 'memory'; 'run' puts it behind TPU v4's cores"
unmodelled:
  - power-down and self-refresh
  - DRAMsim3's merging of requests for one address

hbm:
  model: detailed
  stacks: {value: 1, published: "DRAMsim3, HBM2_8Gb_x128.ini"}
  stack_size: {value: 8GiB, published: "DRAMsim3, HBM2_8Gb_x128.ini"}
  stack_bandwidth: {value: 256GB/s, derived: "1024 pins at 2 Gb/s"}
  stack_channels: {value: 8, published: "DRAMsim3, HBM2_8Gb_x128.ini"}
  pseudo_channels: {value: 1, published: "DRAMsim3, HBM2_8Gb_x128.ini"}
  height: {value: 4, derived: "DRAMsim3 has no stack ID"}
  burst: {value: 64B, published: "DRAMsim3, HBM2_8Gb_x128.ini"}
  page: {value: 2KiB, published: "DRAMsim3, HBM2_8Gb_x128.ini"}
  address_map: {value: row sid group bank stack channel pseudo column, published: "DRAMsim3, HBM2_8Gb_x128.ini"}
  address_hash: {value: false, published: "DRAMsim3, HBM2_8Gb_x128.ini"}
  latency: {value: 29ns, derived: "a read from a closed bank"}
  efficiency: {value: 1, assumed: "nothing but the stack limits the rate"}
  controller:
    scheduler: {value: round_robin, published: "DRAMsim3"}
    page_policy: {value: open, published: "DRAMsim3, HBM2_8Gb_x128.ini"}
    refresh: {value: all_bank, published: "DRAMsim3"}
    read_queue: {value: 32, published: "DRAMsim3, HBM2_8Gb_x128.ini"}
    write_queue: {value: 32, published: "DRAMsim3, HBM2_8Gb_x128.ini"}
    bank_queue: {value: 8, published: "DRAMsim3, HBM2_8Gb_x128.ini"}
    row_hit_cap: {value: 4, published: "DRAMsim3"}
  energy:
    activate: {value: 828pJ, derived: "from DRAMsim3's currents, at 1.2 V"}
    read: {value: 804pJ, derived: "from DRAMsim3's currents, at 1.2 V"}
    write: {value: 1068pJ, derived: "from DRAMsim3's currents, at 1.2 V"}
    refresh: {value: 60.84nJ, derived: "from DRAMsim3's currents, at 1.2 V"}
    open_power: {value: 66mW, derived: "from DRAMsim3's currents, at 1.2 V"}
    closed_power: {value: 48mW, derived: "from DRAMsim3's currents, at 1.2 V"}
  timing_set: {value: hbm2-dramsim3, published: "DRAMsim3, HBM2_8Gb_x128.ini"}
