#include "models/tpu/mxu/array_schedule.h"

#include <algorithm>

namespace tvp {

Cycles ArraySchedule::run(const Product& product, Cycles start, Cycles operands_at,
                          std::vector<FoldTime>* folds) {
  const std::uint64_t column_folds = ceil_div(product.n, config_.cols);
  const std::uint64_t depth_folds = ceil_div(product.k, config_.rows);
  const Cycles stream = ceil_div(product.m, product.rows_per_cycle);
  const Cycles drain = config_.latency() - 1;
  if (!product.continues_sums) sums_ready_at_.assign(product.batch * column_folds, 0);

  load_free_at_ = std::max(load_free_at_, start);
  std::uint64_t folds_left = product.batch * depth_folds * column_folds;
  for (std::uint64_t batch = 0; batch < product.batch; ++batch) {
    for (std::uint64_t depth = 0; depth < depth_folds; ++depth) {
      for (std::uint64_t column = 0; column < column_folds; ++column) {
        Cycles& sums_ready_at = sums_ready_at_[batch * column_folds + column];
        Cycles enters = std::max({load_free_at_ + config_.rows, stream_free_at_, sums_ready_at});
        if (--folds_left == 0) enters = std::max(enters + stream, operands_at) - stream;
        if (folds != nullptr)
          folds->push_back(
              {batch, depth * config_.rows, column * config_.cols, load_free_at_, enters});
        stream_free_at_ = enters + stream;
        sums_ready_at = enters + config_.latency();
        load_free_at_ = config_.overlap ? enters : stream_free_at_ + drain;
      }
    }
  }

  return stream_free_at_ + drain;
}

}  // namespace tvp
