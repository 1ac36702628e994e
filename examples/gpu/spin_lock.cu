// Every thread takes one lock in turn. Before Volta, the lane that holds it waits for those that spin.
extern "C" __global__ void spin_lock(int* lock, volatile int* count) {
  while (atomicCAS(lock, 0, 1) != 0) {
  }
  *count = *count + 1;
  __threadfence();
  atomicExch(lock, 0);
}
