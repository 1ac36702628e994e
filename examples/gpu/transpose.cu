// Blocks of 32x8 threads. With a pitch of 32, each column of the tile lies in one bank; with 33, in all.
extern "C" __global__ void transpose(int rows, int cols, int pitch, const float* x, float* y) {
  __shared__ float tile[32 * 33];
  int top = 32 * blockIdx.y, left = 32 * blockIdx.x, tx = threadIdx.x;
  for (int ty = threadIdx.y; ty < 32; ty += 8)
    if (top + ty < rows && left + tx < cols) tile[ty * pitch + tx] = x[(top + ty) * cols + left + tx];
  __syncthreads();
  for (int ty = threadIdx.y; ty < 32; ty += 8)
    if (left + ty < cols && top + tx < rows) y[(left + ty) * rows + top + tx] = tile[tx * pitch + ty];
}
