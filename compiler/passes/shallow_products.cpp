#include "compiler/passes/shallow_products.h"

#include <algorithm>

namespace tvp {

bool may_reduce_its_rows(const Node& node, const PassOptions& limits) {
  if (!node.is<op::Contract>() || element_count(node.space) > kDeepestWithRows * node.elements())
    return false;
  const int kept = static_cast<int>(node.space.size()) - node.as<op::Contract>()->summed;
  const auto has = [&](bool in_left, bool in_right) {
    return std::ranges::any_of(all_axes(kept), [&](int d) {
      return node.inputs[0].view.varies(d) == in_left && node.inputs[1].view.varies(d) == in_right;
    });
  };
  return has(true, true) && has(true, false) && has(false, true) &&
         node.space[kept - 1] <= limits.longest_product_row;
}

}  // namespace tvp
