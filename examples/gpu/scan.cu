// Blelloch's exclusive scan, of 512 numbers in each block of 256 threads.
extern "C" __global__ void scan(const int* x, int* y) {
  __shared__ int tree[512];
  int t = threadIdx.x, first = 512 * blockIdx.x;
  tree[t] = x[first + t];
  tree[t + 256] = x[first + t + 256];
  for (int step = 1; step < 512; step *= 2) {
    __syncthreads();
    int i = 2 * step * (t + 1) - 1;
    if (i < 512) tree[i] += tree[i - step];
  }
  if (t == 0) tree[511] = 0;
  for (int step = 256; step > 0; step /= 2) {
    __syncthreads();
    int i = 2 * step * (t + 1) - 1;
    if (i < 512) {
      int left = tree[i - step];
      tree[i - step] = tree[i];
      tree[i] += left;
    }
  }
  __syncthreads();
  y[first + t] = tree[t];
  y[first + t + 256] = tree[t + 256];
}
