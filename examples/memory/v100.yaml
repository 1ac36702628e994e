format: 1
description: "The memory of an NVIDIA V100: four 4-high HBM2 stacks"
hbm:
  stacks: {value: 4, published: "NVIDIA's V100 white paper"}
  height: {value: 4, published: "NVIDIA's V100 white paper"}
  stack_size: {value: 4GiB, derived: "from 16 GB"}
  stack_bandwidth: {value: 225GB/s, derived: "from 900 GB/s"}
