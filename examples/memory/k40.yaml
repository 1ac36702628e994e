format: 1
description: "The memory of an NVIDIA K40: twelve 32-bit channels of GDDR5, with inline ECC"
hbm:
  ecc: {value: inline, published: "NVIDIA's P100 white paper"}
  stacks: {value: 12, derived: "from a bus of 384 bits"}
  stack_size: {value: 1GiB, derived: "from 12 GB"}
  stack_bandwidth: {value: 24GB/s, derived: "from 288 GB/s"}
  stack_channels: {value: 1, published: "GDDR5"}
  pseudo_channels: {value: 1, published: "GDDR5"}
  height: {value: 4, derived: "GDDR5 has no stack ID"}
  page: {value: 2KiB, published: "GDDR5"}
  timing_set: {value: gddr5, assumed: "the real timings are not public"}
  energy:
    activate: {value: 0, assumed: "part of the energy of a read or write"}
    read: {value: 3.584nJ, derived: "from GDDR5's 14 pJ a bit in O'Connor et al., MICRO 2017"}
    write: {value: 3.584nJ, assumed: "as for a read"}
