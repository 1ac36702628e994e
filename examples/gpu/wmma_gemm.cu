// c = a * b on the tensor cores, a warp for each 16x16 tile. b is column-major.
#include <mma.h>
using namespace nvcuda::wmma;

template <class Element, class Fragment, class Sum, int kDepth>
__device__ void product(int n, int k, const Element* a, const Element* b, Sum* c) {
  fragment<matrix_a, 16, 16, kDepth, Fragment, row_major> left;
  fragment<matrix_b, 16, 16, kDepth, Fragment, col_major> right;
  fragment<accumulator, 16, 16, kDepth, Sum> sums;
  fill_fragment(sums, Sum(0));
  int row = 16 * blockIdx.y, col = 16 * blockIdx.x;
#pragma unroll 1
  for (int first = 0; first < k; first += kDepth) {
    load_matrix_sync(left, a + row * k + first, k);
    load_matrix_sync(right, b + col * k + first, k);
    mma_sync(sums, left, right, sums);
  }
  store_matrix_sync(c + row * n + col, sums, n, mem_row_major);
}

#define KERNEL(name, Element, Fragment, Sum, depth)                                             \
  extern "C" __global__ void name(int n, int k, const Element* a, const Element* b, Sum* c) { \
    product<Element, Fragment, Sum, depth>(n, k, a, b, c);                                      \
  }

KERNEL(gemm_fp16, half, half, float, 16)
KERNEL(gemm_fp16_sums, half, half, half, 16)
KERNEL(gemm_int8, signed char, signed char, int, 16)
KERNEL(gemm_bf16, __nv_bfloat16, __nv_bfloat16, float, 16)
KERNEL(gemm_tf32, float, precision::tf32, float, 8)
