#pragma once

#include <functional>

#include "compiler/passes/module.h"

// The passes over the tensor IR, in the order in which they run. Each is a function of that name,
// in a file of that name, which opens by saying what it does.
#define TVP_TENSOR_PASSES(PASS) \
  PASS(lower_double_products)   \
  PASS(partition)               \
  PASS(bypass_widening_casts)   \
  PASS(share_equal_nodes)       \
  PASS(find_attention)          \
  PASS(lay_out_convolutions)    \
  PASS(scan_by_windows)         \
  PASS(split_long_rows)         \
  PASS(split_long_sorts)        \
  PASS(keep_weights_narrow)     \
  PASS(evaluate_constants)      \
  PASS(keep_claimed_types)      \
  PASS(keep_precise_values)     \
  PASS(find_lookups)            \
  PASS(widen_softmax)           \
  PASS(separate_reductions)

namespace tvp {

#define TVP_DECLARE_PASS(name) void name(Module& module);
TVP_TENSOR_PASSES(TVP_DECLARE_PASS)
#undef TVP_DECLARE_PASS

// split_long_rows for the static nodes only. The partitioner needs their values early.
void split_long_static_rows(Module& module);

// Runs them all, and tells `after_each` the name of each when it is done.
void run_tensor_passes(Module& module, const std::function<void(std::string_view)>& after_each);

}  // namespace tvp
