# It ends on gpu-v100, and is a deadlock on gpu-p100.
kind: kernel
ptx: spin_lock.ptx
grid: 2
block: 64
buffers:
  lock: {dtype: int32, shape: [1]}
  count: {dtype: int32, shape: [1], output: true}
args: [lock, count]
