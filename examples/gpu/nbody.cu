// The pull on each body from all others, in fp64.
extern "C" __global__ void nbody(int n, const double2* places, double2* pulls) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  double2 own = places[i], pull = {0, 0};
#pragma unroll 1
  for (int j = 0; j < n; ++j) {
    double dx = places[j].x - own.x, dy = places[j].y - own.y, square = dx * dx + dy * dy + 0.01;
    double scale = 1 / (square * sqrt(square));
    pull.x += dx * scale;
    pull.y += dy * scale;
  }
  pulls[i] = pull;
}
