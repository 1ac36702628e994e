kind: kernel
ptx: sgemm.ptx
grid: [32, 32]
block: [16, 16]
buffers:
  a: {dtype: float32, shape: [512, 512], fill: random}
  b: {dtype: float32, shape: [512, 512], fill: random}
  c: {dtype: float32, shape: [512, 512], output: true}
args: [512, 512, a, b, c]
