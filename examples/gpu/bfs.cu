// Breadth-first search by one block, a level at a time. A depth is -1 until its node is reached.
extern "C" __global__ void bfs(int nodes, const int* starts, const int* edges, int* depths) {
  for (int level = 0, grew = 1; grew; ++level) {
    grew = 0;
    for (int node = threadIdx.x; node < nodes; node += blockDim.x) {
      if (((volatile int*)depths)[node] != level) continue;
      for (int i = starts[node]; i < starts[node + 1]; ++i)
        grew |= atomicCAS(&depths[edges[i]], -1, level + 1) == -1;
    }
    grew = __syncthreads_or(grew);
  }
}
