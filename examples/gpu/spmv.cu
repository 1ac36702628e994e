// A sparse matrix in compressed rows, times a vector. Rows of unequal length make a warp diverge.
extern "C" __global__ void spmv(int rows, const int* starts, const int* cols, const float* values,
                                const float* x, float* y) {
  int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= rows) return;
  float sum = 0;
  for (int i = starts[row]; i < starts[row + 1]; ++i) sum += values[i] * x[cols[i]];
  y[row] = sum;
}
