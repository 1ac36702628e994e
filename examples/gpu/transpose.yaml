# The same transpose twice: with bank conflicts, and without.
kind: kernel
ptx: transpose.ptx
grid: [32, 32]
block: [32, 8]
buffers:
  x: {dtype: float32, shape: [1024, 1024], fill: random}
  y: {dtype: float32, shape: [1024, 1024], output: true}
launches:
  - args: [1024, 1024, 32, x, y]
  - args: [1024, 1024, 33, x, y]
