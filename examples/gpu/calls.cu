// Device functions that are not inlined: recursive ones, a table of pointers, a struct by value and an
// array in local memory.
struct Range {
  char step;
  int first, count;
};

__device__ __noinline__ int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

__device__ __noinline__ int collatz(int n) { return n <= 1 ? 0 : 1 + collatz(n % 2 ? 3 * n + 1 : n / 2); }

__device__ __noinline__ void tabulate(Range range, int (*function)(int), int* table) {
  for (int i = 0; i < range.count; ++i) table[i] = function(range.first + i * range.step);
}

__device__ int (*functions[])(int) = {fibonacci, collatz};

extern "C" __global__ void calls(Range range, int* y) {
  int table[8], t = threadIdx.x;
  range.first += t % 5;
  tabulate(range, functions[t % 2], table);
  y[t] = table[t % range.count];
}
