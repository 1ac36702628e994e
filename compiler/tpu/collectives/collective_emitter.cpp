#include "compiler/tpu/collectives/collective_emitter.h"

#include <ranges>

namespace tvp {
namespace {

// Weights are gathered beside so many products before their own. Any sooner would only take memory.
constexpr std::size_t kProductsAhead = 2;

std::int64_t shard_of(const Kernel& kernel, const Array& source, std::int64_t ranks) {
  return kernel.collective->primitive == Primitive::kAllGather ? source.elements
                                                               : ceil_div(source.elements, ranks);
}

}  // namespace

CollectiveEmitter::CollectiveEmitter(CommandStream& stream, const ChipConfig& chip,
                                     const Slice& slice, Program& program)
    : exchange_(stream, chip, program.hbm_bytes, true) {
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

void CollectiveEmitter::plan(KernelList& list) {
  std::vector<int> products;
  for (int position = 0; position < std::ssize(list.kernels); ++position) {
    Kernel& kernel = list.kernels[position];
    if (kernel.product) products.push_back(position);
    if (kernel.collective == nullptr) continue;
    const Array& source = list.arrays[kernel.operands[0].array];
    const bool is_weight = source.first_writer < 0 && products.size() >= kProductsAhead;
    kernel.starts_after =
        is_weight ? products[products.size() - kProductsAhead] - 1 : source.last_writer;
    by_start_[kernel.starts_after].push_back(position);
  }

  // No chip ends a collective before all of its group have started it. So when one writes here,
  // this chip has started the group's collective before, and is past the kernels before that.
  std::array<int, 2> previous_start = {-1, -1};
  for (const int position : by_start_ | std::views::values | std::views::join) {
    Kernel& kernel = list.kernels[position];
    const Node& node = *kernel.collective;
    const Array source = list.arrays[kernel.operands[0].array];
    Array& result = list.arrays[kernel.operands[1].array];
    result.reserved_from = std::exchange(previous_start.at(node.level), kernel.starts_after) + 1;
    if (node.primitive == Primitive::kAllGather) continue;
    RingCollectives& rings = levels_[node.level];
    exchange_.set_type(source.type);
    kernel.scratch = static_cast<int>(list.arrays.size());
    list.arrays.push_back(
        {.node = result.node,
         .type = ElementType::kU8,
         .elements = rings.scratch_bytes(shard_of(kernel, source, rings.size()),
                                         node.primitive == Primitive::kReduceScatter),
         .first_writer = position,
         .last_writer = position,
         .is_exchanged = true,
         .reserved_from = result.reserved_from});
  }
}

std::vector<int> CollectiveEmitter::starting_after(int kernel) const {
  return by_start_.contains(kernel) ? by_start_.at(kernel) : std::vector<int>();
}

void CollectiveEmitter::start(int position, const KernelList& list) {
  const Kernel& kernel = list.kernels[position];
  const Array& source = list.arrays[kernel.operands[0].array];
  const auto from = static_cast<std::int64_t>(source.address);
  const auto to = static_cast<std::int64_t>(list.arrays[kernel.operands[1].array].address);
  RingCollectives& rings = levels_[kernel.collective->level];
  const std::int64_t shard = shard_of(kernel, source, rings.size());
  if (kernel.scratch >= 0) exchange_.allocate_from(list.arrays[kernel.scratch].address);
  exchange_.begin(source.type, kernel.is_live, source.sparse_count);
  switch (kernel.collective->primitive) {
    case Primitive::kAllReduce: rings.all_reduce(from, to, shard); break;
    case Primitive::kAllGather: rings.all_gather(from, to, shard); break;
    default: rings.reduce_scatter(from, to, shard);
  }
  last_phase_[position] = exchange_.phases();
}

void CollectiveEmitter::finish(int position) { exchange_.end(last_phase_.at(position)); }

}  // namespace tvp
