kind: kernel
ptx: saxpy.ptx
kernel: saxpy
grid: [4096]
block: [256]
buffers:
  x: {dtype: float32, shape: [1048576], fill: random, managed: false}
  y: {dtype: float32, shape: [1048576], fill: 1, output: true}
args: [1048576, 2.0, x, y]
