// The steps until each point escapes. This one is for clang, which needs no CUDA toolkit.
extern "C" __attribute__((global)) void mandelbrot(int side, int most, short* steps) {
  int i = __nvvm_read_ptx_sreg_ctaid_x() * __nvvm_read_ptx_sreg_ntid_x() + __nvvm_read_ptx_sreg_tid_x();
  // In fixed point, with 12 bits of fraction.
  int left = i % side * 12288 / side - 8192, top = i / side * 12288 / side - 6144;
  int x = 0, y = 0, step = 0;
  for (; step < most && x * x + y * y <= 4 << 24; ++step) {
    int next = ((x * x - y * y) >> 12) + left;
    y = (x * y >> 11) + top;
    x = next;
  }
  steps[i] = step;
}
