#include "compiler/jobs/row_shards.h"

#include <algorithm>
#include <cmath>

#include "support/arithmetic.h"
#include "support/input_error.h"

namespace tvp {
namespace {

constexpr std::int64_t kMostEntries = std::int64_t{1} << 28;

std::vector<double> scales_of(const EmbeddingTable& table, const Shape& bounds) {
  std::vector<double> scales =
      table.weights ? table.weights->values().reals() : std::vector(table.id_count(), 1.0);
  const bool takes_root = table.combiner == isa::Combiner::kSqrtN;
  for (std::size_t bag = 0; table.combiner != isa::Combiner::kSum && bag + 1 < bounds.size();
       ++bag) {
    const std::span terms = std::span(scales).subspan(bounds[bag], bounds[bag + 1] - bounds[bag]);
    double divisor = 0;
    for (const double weight : terms) divisor += takes_root ? weight * weight : weight;
    if (takes_root) divisor = std::sqrt(divisor);
    for (double& weight : terms) weight = divisor == 0 ? 0 : weight / divisor;
  }
  return scales;
}

}  // namespace

void require_short_lists(std::int64_t chips, std::int64_t length) {
  require(chips * length <= kMostEntries,
          "the chips' lists would have more than {} entries; use fewer chips, bags or ids",
          kMostEntries);
}

RowShards shard_rows(const EmbeddingTable& table, std::int64_t chips) {
  const std::int64_t rows = ceil_div(table.table.rows, chips);
  const std::int64_t bags = round_up(std::max<std::int64_t>(table.bag_count(), 1), chips);
  const Shape ids = table.ids.values().integers();
  Shape bounds = table.offsets.values().integers();
  bounds.resize(bags + 1, table.id_count());

  Shape counts(chips);
  for (const std::int64_t id : ids) ++counts[id / rows];
  const std::int64_t longest = std::max<std::int64_t>(1, std::ranges::max(counts));
  require_short_lists(chips, std::max(longest, bags));
  const std::vector<double> scales = scales_of(table, bounds);
  Shape local_ids(chips * longest);
  Shape offsets(chips * bags);
  std::vector<double> weights(local_ids.size());
  std::ranges::fill(counts, 0);
  for (std::int64_t bag = 0; bag < bags; ++bag) {
    for (std::int64_t chip = 0; chip < chips; ++chip) offsets[chip * bags + bag] = counts[chip];
    for (std::int64_t i = bounds[bag]; i < bounds[bag + 1]; ++i) {
      const std::int64_t place = ids[i] / rows * longest + counts[ids[i] / rows]++;
      local_ids[place] = ids[i] % rows;
      weights[place] = scales[i];
    }
  }
  RowShards shards = {rows,
                      bags / chips,
                      counts,
                      make_tensor(std::move(local_ids), {chips * longest}),
                      make_tensor(std::move(offsets), {chips * bags}),
                      std::nullopt};
  if (table.weights || table.combiner != isa::Combiner::kSum)
    shards.weights =
        make_tensor(std::move(weights), {chips * longest}).converted(ElementType::kF32);
  return shards;
}

}  // namespace tvp
