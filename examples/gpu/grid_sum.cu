// Cooperative groups: tiles of two warps add up their numbers, and after a barrier for the whole grid,
// every thread has the total.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
namespace groups = cooperative_groups;

namespace sums {

struct Shift {
  int count;
  struct {
    char sign;
    long long amount;
  } by;
};

template <int kTile>
__global__ void grid_sum(Shift shift, int* x, int* total) {
  groups::grid_group grid = groups::this_grid();
  auto tile = groups::tiled_partition<kTile>(groups::this_thread_block());
  int sum = groups::reduce(tile, x[grid.thread_rank()], groups::plus<int>());
  if (tile.thread_rank() == 0) atomicAdd(total, sum);
  grid.sync();
  x[grid.thread_rank()] = *total + shift.count * shift.by.sign * shift.by.amount;
}

template __global__ void grid_sum<64>(Shift, int*, int*);

}  // namespace sums
