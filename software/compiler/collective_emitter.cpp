#include "software/compiler/collective_emitter.h"

namespace tvp {

CollectiveEmitter::CollectiveEmitter(CommandStream& stream, const ChipConfig& chip,
                                     const Slice& slice, Program& program)
    : exchange_(stream, chip, program.hbm_bytes) {
  program.sharing = {{slice.data, slice.tensor},
                     std::vector<Sharing::Ranks>(slice.topology.nodes())};
  const std::array<RingGrid, 2> grids = parallel_groups(slice.topology, slice.tensor);
  for (int level = 0; level < 2; ++level) {
    for (const std::vector<int>& group : grids[level].groups) {
      for (int rank = 0; rank < std::ssize(group); ++rank)
        program.sharing.ranks[group[rank]][level] = rank;
    }
    levels_.emplace_back(exchange_, grids[level], slice.topology.nodes(), level);
  }
}

void CollectiveEmitter::emit(const Kernel& kernel, const std::vector<Array>& arrays) {
  const Array& source = arrays[kernel.find(Use::kLoad)->array];
  const auto from = static_cast<std::int64_t>(source.address);
  const auto to = static_cast<std::int64_t>(arrays[kernel.find(Use::kStore)->array].address);
  RingCollectives& rings = levels_[kernel.collective->level];
  exchange_.begin(source.type, kernel.is_live, source.sparse_count);
  if (kernel.collective->primitive == Primitive::kAllReduce) {
    rings.all_reduce(from, to, ceil_div<std::int64_t>(source.elements, rings.size()));
  } else {
    rings.all_gather(from, to, source.elements);
  }
  exchange_.end();
}

}  // namespace tvp
