format: 1
extends: tpu-v4
description: "One systolic array as SCALE-Sim has it; a .cfg file sets its size, dataflow and memories"
unmodelled:
  - SCALE-Sim's three separate buffers, sparsity and bank conflicts

clock: {value: 1GHz, assumed: "SCALE-Sim has no clock"}
cores: {value: 1, assumed: "as SCALE-Sim has it"}
mxu:
  count: {value: 1, assumed: "as SCALE-Sim has it"}
  rows: {value: 32, assumed: "as SCALE-Sim has it"}
  cols: {value: 32, assumed: "as SCALE-Sim has it"}
  overlap: {value: false, assumed: "as SCALE-Sim has it"}
  accumulator_size: {value: 64MiB, assumed: "SCALE-Sim keeps any number of partial sums"}
vpu:
  sublanes: {value: 64, assumed: "makes VMEM's ports wide and quick enough not to be the limit"}
vmem:
  size: {value: 32MiB, assumed: "for buffers of 6144, 6144 and 2048 Ki words"}
  read_ports: {value: 4, assumed: "wide and quick enough not to be the limit"}
dma:
  latency: {value: 0, assumed: "wide and quick enough not to be the limit"}
  core_latency: {value: 0, assumed: "wide and quick enough not to be the limit"}
cmem:
  size: {value: 0, assumed: "as SCALE-Sim has it"}
hbm:
  stacks: {value: 1, assumed: "as SCALE-Sim has it"}
  stack_size: {value: 32GiB, assumed: "as much as a v4"}
  stack_bandwidth: {value: 16TB/s, assumed: "wide and quick enough not to be the limit"}
  latency: {value: 0, assumed: "wide and quick enough not to be the limit"}
  efficiency: {value: 1, assumed: "wide and quick enough not to be the limit"}
  ecc: {value: none, assumed: "as SCALE-Sim has it"}
  controller:
    refresh: {value: per_bank, assumed: "it costs no bandwidth"}
sparsecore:
  count: {value: 0, assumed: "as SCALE-Sim has it"}
compiler:
  profile: {value: tuned, assumed: "SCALE-Sim has no compiler whose habits to imitate"}
  trials: {value: 0, assumed: "SCALE-Sim uses all of its array"}
  fewest_folds: {value: true, assumed: "as SCALE-Sim has it"}
energy:
  nominal_clock: {value: 1GHz, derived: "the chip's own"}
area:
  vpu_alu: {value: 0, assumed: "SCALE-Sim has no vector unit"}
  bus_kib: {value: 0, assumed: "its memories are ideal"}
  sram_port_share: {value: 0, assumed: "its memories are ideal"}
  other: {value: 0, assumed: "as SCALE-Sim has it"}
ici:
  ports: {value: 0, assumed: "as SCALE-Sim has it"}
