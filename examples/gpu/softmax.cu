// A warp for each row, which shuffles to find the largest value and the sum.
extern "C" __global__ void softmax(int cols, const float* x, float* y) {
  int row = (blockIdx.x * blockDim.x + threadIdx.x) / 32, lane = threadIdx.x % 32;
  x += row * cols;
  y += row * cols;
  float largest = -INFINITY, sum = 0;
  for (int i = lane; i < cols; i += 32) largest = fmaxf(largest, x[i]);
  for (int step = 16; step > 0; step /= 2) largest = fmaxf(largest, __shfl_xor_sync(~0u, largest, step));
  for (int i = lane; i < cols; i += 32) sum += expf(x[i] - largest);
  for (int step = 16; step > 0; step /= 2) sum += __shfl_xor_sync(~0u, sum, step);
  for (int i = lane; i < cols; i += 32) y[i] = expf(x[i] - largest) / sum;
}
