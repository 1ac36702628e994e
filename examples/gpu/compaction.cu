// Keeps the positive numbers. A warp votes, and takes one atomic for all its lanes.
extern "C" __global__ void compaction(const int* x, int* kept, int* count) {
  int value = x[blockIdx.x * blockDim.x + threadIdx.x], lane = threadIdx.x % 32, first = 0;
  unsigned keepers = __ballot_sync(~0u, value > 0);
  if (lane == 0) first = atomicAdd(count, __popc(keepers));
  first = __shfl_sync(~0u, first, 0);
  if (value > 0) kept[first + __popc(keepers & ((1u << lane) - 1))] = value;
}
