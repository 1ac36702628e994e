#include "compiler/tpu/collectives/collective_task.h"

namespace tvp {
namespace {

// One rank's elements.
std::int64_t shard_of(const Kernel& kernel, std::int64_t ranks) {
  const std::int64_t elements = kernel.operands[0].view.shape[0];
  return kernel.as<kernel::Collective>()->kind == CollectiveKind::kAllGather
             ? elements
             : ceil_div(elements, ranks);
}

}  // namespace

CollectiveTasks::CollectiveTasks(CommandStream& stream, const Slice& slice)
    : exchange_(stream, unused_hbm_, true),
      sharing_{{slice.data, slice.tensor}, std::vector<Sharing::Ranks>(slice.topology.nodes())} {
  const std::array<RingGrid, 2> grids = parallel_groups(slice.topology, slice.tensor);
  for (int level = 0; level < 2; ++level) {
    for (const std::vector<int>& group : grids[level].groups) {
      for (int rank = 0; rank < std::ssize(group); ++rank)
        sharing_.ranks[group[rank]][level] = rank;
    }
    levels_.emplace_back(exchange_, grids[level], slice.topology.nodes(), level);
  }
}

void CollectiveTasks::plan(KernelProgram& program, const Starts& starts) {
  std::array<int, 2> previous = {-1, -1};  // by level
  for (const int position : starts.order) {
    Kernel& kernel = program.kernels[position];
    if (!kernel.is<kernel::Collective>()) continue;
    const auto [kind, level] = *kernel.as<kernel::Collective>();
    if (kind != CollectiveKind::kAllGather) {
      const RingCollectives& rings = levels_[level];
      exchange_.set_type(kernel.operands[0].type);
      const std::int64_t bytes = rings.scratch_bytes(shard_of(kernel, rings.size()),
                                                     kind == CollectiveKind::kReduceScatter);
      kernel.operands.push_back({Use::kStore, static_cast<int>(program.arrays.size()),
                                 ElementType::kU8, View::dense({bytes})});
      program.arrays.push_back({"", ElementType::kU8, bytes});
    }
    // Once every chip has started the group's previous collective, one that is ahead may finish it
    // and write this collective's arrays. So the previous one must wait until their memory is free.
    const int before = std::exchange(previous.at(level), position);
    for (const KernelOperand& operand : std::span(kernel.operands).subspan(1))
      opened_[before].push_back(KernelSite::access_to(operand));
  }
}

void CollectiveTasks::add(const KernelSite& site) {
  const Kernel& kernel = site.kernel;
  const auto [kind, level] = *kernel.as<kernel::Collective>();
  const auto address = [&](std::size_t i) { return site.address_of(kernel.operands[i]).number(); };
  RingCollectives& rings = levels_[level];
  const std::int64_t shard = shard_of(kernel, rings.size());
  if (kind != CollectiveKind::kAllGather) exchange_.allocate_from(address(2));
  exchange_.begin(site.name, site.layer, kernel.operands[0].type, kernel.is_live,
                  joined(site.all_accesses(), opened_[site.position]));
  switch (kind) {
    case CollectiveKind::kAllReduce: rings.all_reduce(address(0), address(1), shard); break;
    case CollectiveKind::kAllGather: rings.all_gather(address(0), address(1), shard); break;
    case CollectiveKind::kReduceScatter: rings.reduce_scatter(address(0), address(1), shard); break;
  }
  exchange_.end();
}

}  // namespace tvp
