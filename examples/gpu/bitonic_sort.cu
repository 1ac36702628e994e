// Each block sorts as many keys as it has threads, a power of two up to 512.
extern "C" __global__ void bitonic_sort(long long* keys) {
  __shared__ long long own[512];
  unsigned t = threadIdx.x;
  own[t] = keys[blockIdx.x * blockDim.x + t];
  for (unsigned size = 2; size <= blockDim.x; size *= 2) {
    for (unsigned step = size / 2; step > 0; step /= 2) {
      __syncthreads();
      unsigned other = t ^ step;
      if (other > t && (own[t] > own[other]) == ((t & size) == 0)) {
        long long key = own[t];
        own[t] = own[other];
        own[other] = key;
      }
    }
  }
  __syncthreads();
  keys[blockIdx.x * blockDim.x + t] = own[t];
}
