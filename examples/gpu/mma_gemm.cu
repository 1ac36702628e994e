// c = a * b with Ampere's own instructions, a warp for each 16x8 tile. b is column-major.
#include <cuda_fp16.h>
#include <cuda_pipeline.h>

extern "C" __global__ void mma_gemm(int n, int k, const half* a, const half* b, float* c) {
  __shared__ __align__(16) half left[16][24], right[8][24];
  int lane = threadIdx.x, row = 16 * blockIdx.y, col = 8 * blockIdx.x;
  unsigned x[4], y[2];
  float d[4] = {};
#pragma unroll 1
  for (int first = 0; first < k; first += 16) {
    int line = lane / 2, part = 8 * (lane % 2);
    __pipeline_memcpy_async(&left[line][part], a + (row + line) * k + first + part, 16);
    if (line < 8) __pipeline_memcpy_async(&right[line][part], b + (col + line) * k + first + part, 16);
    __pipeline_commit();
    __pipeline_wait_prior(0);
    __syncwarp();
    unsigned from_left = __cvta_generic_to_shared(&left[lane % 16][lane / 16 * 8]);
    unsigned from_right = __cvta_generic_to_shared(&right[lane % 8][lane / 8 % 2 * 8]);
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(x[0]), "=r"(x[1]), "=r"(x[2]), "=r"(x[3]) : "r"(from_left));
    asm volatile("ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%0, %1}, [%2];"
                 : "=r"(y[0]), "=r"(y[1]) : "r"(from_right));
    asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
        : "r"(x[0]), "r"(x[1]), "r"(x[2]), "r"(x[3]), "r"(y[0]), "r"(y[1]));
    __syncwarp();
  }
  for (int i = 0; i < 4; ++i) c[(row + lane / 4 + 8 * (i / 2)) * n + col + 2 * (lane % 4) + i % 2] = d[i];
}
