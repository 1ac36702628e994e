// y = a * x + y, on pairs of fp16 values.
#include <cuda_fp16.h>

extern "C" __global__ void haxpy(half a, const half2* x, half2* y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  y[i] = __hfma2(__half2half2(a), x[i], y[i]);
}
