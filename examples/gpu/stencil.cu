// A 3x3 filter whose weights are in constant memory. The edge is repeated.
__constant__ float weights[3][3] = {{1, 2, 1}, {2, 4, 2}, {1, 2, 1}};

extern "C" __global__ void stencil(int rows, int cols, const float* __restrict__ x, float* y) {
  int row = blockIdx.y * blockDim.y + threadIdx.y, col = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= rows || col >= cols) return;
  float sum = 0;
  for (int i = 0; i < 3; ++i)
    for (int j = 0; j < 3; ++j)
      sum += weights[i][j] * x[min(max(row + i - 1, 0), rows - 1) * cols + min(max(col + j - 1, 0), cols - 1)];
  y[row * cols + col] = sum;
}
