// c = a * b in tiles of 16x16, a thread for each element. The sizes are multiples of 16.
extern "C" __global__ void sgemm(int n, int k, const float* a, const float* b, float* c) {
  __shared__ float left[16][16], right[16][16];
  int tx = threadIdx.x, ty = threadIdx.y, row = 16 * blockIdx.y + ty, col = 16 * blockIdx.x + tx;
  float sum = 0;
#pragma unroll 1
  for (int first = 0; first < k; first += 16) {
    left[ty][tx] = a[row * k + first + tx];
    right[ty][tx] = b[(first + ty) * n + col];
    __syncthreads();
    for (int i = 0; i < 16; ++i) sum += left[ty][i] * right[i][tx];
    __syncthreads();
  }
  c[row * n + col] = sum;
}
