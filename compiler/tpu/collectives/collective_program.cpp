#include "compiler/tpu/collectives/collective_program.h"

#include "compiler/tpu/collectives/direct_collectives.h"
#include "compiler/tpu/emit/assemble.h"

namespace tvp {

Sharing sharing_by_chip(const Topology& topology) {
  Sharing sharing = {{0, 1}, std::vector<Sharing::Ranks>(topology.nodes())};
  for (const int chip : topology.working_nodes()) sharing.ranks[chip] = {sharing.ways[0]++, 0};
  return sharing;
}

Program compile_collective(Collective collective, std::int64_t elements, const Target& target,
                           const Topology& topology, std::string* listing,
                           const std::vector<std::vector<int>>& groups) {
  using enum Collective;
  constexpr ElementType kType = ElementType::kF32;
  Program program;
  program.sharing = sharing_by_chip(topology);
  program.precision = "fp32";
  const auto kind = static_cast<std::size_t>(collective);
  program.layers.push_back(
      {.name = std::string(kCollectiveNames.at(kind)),
       .ops = {std::array{"AllReduce", "ReduceScatter", "AllGather", "AllToAll"}.at(kind)},
       .is_collective = true});

  CommandStream stream(target.chip);
  ExchangeStream exchange(stream, program.hbm_bytes, target.profile);
  const std::int64_t chips = program.sharing.ways[0];
  const std::int64_t ranks = groups.empty() ? chips : std::ssize(groups[0]);
  const std::int64_t shard = ceil_div(elements, ranks);
  // The padding up to whole shards reads as zeros.
  const auto add_tensor = [&](std::vector<ProgramTensor>& list, const char* name,
                              std::int64_t row) {
    const std::int64_t address = exchange.allocate((row + ranks) * size_of(kType));
    program.padding[address + row * size_of(kType)] = ranks * size_of(kType);
    list.push_back({.name = name,
                    .shape = {chips, row},
                    .address = static_cast<std::uint64_t>(address),
                    .blocks = {row, 0}});
    return address;
  };
  const std::int64_t x =
      add_tensor(program.inputs, "x", collective == kAllGather ? shard : elements);
  const std::int64_t y = add_tensor(program.outputs, "y",
                                    collective == kReduceScatter ? shard
                                    : collective == kAllToAll    ? ranks * shard
                                                                 : elements);

  exchange.begin(program.layers[0].name, 0, kType);
  if (const std::optional<DegradedGrid> degraded =
          collective == kAllReduce && groups.empty() ? degraded_grid(topology) : std::nullopt) {
    degraded_all_reduce(exchange, *degraded, x, y, elements);
  } else {
    RingCollectives rings(exchange,
                          groups.empty() ? whole_slice(topology) : grid_of(topology, groups),
                          topology.nodes());
    switch (collective) {
      case kAllReduce: rings.all_reduce(x, y, shard); break;
      case kReduceScatter: rings.reduce_scatter(x, y, shard); break;
      case kAllGather: rings.all_gather(x, y, shard); break;
      case kAllToAll:
        GroupExchange(
            exchange,
            groups.empty() ? std::vector<std::vector<int>>{topology.working_nodes()} : groups,
            topology.nodes())
            .all_to_all({{x, y, shard, shard}});
        break;
    }
  }
  exchange.end();
  assemble(stream.finish(), target.chip, program, listing);
  return program;
}

}  // namespace tvp
