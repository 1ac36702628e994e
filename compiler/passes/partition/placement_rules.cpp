// The rules for operations that put values in places: of a new array, of a resident, or of other
// chips.
#include <algorithm>

#include "compiler/ir/scalar/verify_error.h"
#include "compiler/passes/partition/collectives.h"
#include "compiler/passes/partition/rules.h"

namespace tvp {

void split_concat(Node& node, Shares& shares) {
  std::vector<View>& placements = node.as<op::Concat>()->placements;
  const std::int64_t ways = shares.ways();
  std::int64_t block = 0;
  for (std::size_t i = 0; block <= 0 && i < node.inputs.size(); ++i) {
    if (const std::optional<Cut> cut = shares.cut_in(node.inputs[i]))
      block = cut->run * placements[i].strides[cut->dim];
  }
  const auto follows = [&](const View& view) { return block > 0 && cut_of(view, block, ways); };
  if (!follows(node.layout()) || !std::ranges::all_of(placements, follows))
    return shares.make_inputs_whole(node);
  for (std::size_t i = 0; i < node.inputs.size(); ++i) {
    const Cut cut = cut_of(placements[i], block, ways).value();
    shares.take_share(node.inputs[i], cut);
    placements[i] = local_view(placements[i], cut, block, ways);
  }
  shares.shrink(node, cut_of(node.layout(), block, ways).value());
}

// The array stays where it is, so its split decides which part of the new values a rank writes.
void split_update(Node& node, Shares& shares) {
  Node& old = *node.inputs[1].node;
  const std::int64_t block = shares.block_of(old);
  if (block == 0) return shares.make_inputs_whole(node);
  View& place = node.as<op::Update>()->place;
  const std::optional<Cut> cut = shares.cut_in({&old, place});
  if (!cut)
    throw VerifyError(fmt::format(
        "a write into '{}' does not fall evenly on the ranks that share it", owner_of(old).name()));
  shares.take_share(node.inputs[0], *cut);
  place = local_view(place, *cut, block, shares.ways());
  node.space = old.space;
  node.inputs[1] = flat(old);
  shares.set_block(node, block);
}

void split_collective(Node& node, Shares& shares) {
  const std::optional<Cut> cut = shares.cut_in(node.inputs[0]);
  if (!cut || runs_over_ranks(node, cut->dim)) return shares.make_inputs_whole(node);
  shares.take_share(node.inputs[0], *cut);
  shares.shrink(node, *cut);
}

}  // namespace tvp
