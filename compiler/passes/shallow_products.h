#pragma once

#include "compiler/passes/module.h"

namespace tvp {

// A product that is deeper than this hides its vector work anyway, and needs its freedom of tiles.
inline constexpr std::int64_t kDeepestWithRows = 256;

// Whether the node is a batch of shallow products, as of attention's scores. Their rows can be
// reduced on their own tiles.
bool may_reduce_its_rows(const Node& node, const PassOptions& limits);

}  // namespace tvp
