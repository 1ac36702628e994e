#include "compiler/frontends/embedding/ragged_bags.h"

#include <algorithm>
#include <bit>
#include <map>

#include "compiler/ir/tensor/ops.h"
#include "support/arithmetic.h"

namespace tvp {
namespace {

struct Bag {
  std::int64_t number, start, size;
};

// Two classes an octave, so that padding adds at most a half.
std::int64_t class_of(std::int64_t size) {
  return round_up<std::int64_t>(
      size, std::max<std::uint64_t>(1, std::bit_floor<std::uint64_t>(size) / 2));
}

std::int64_t size_of_bag(const std::vector<std::int64_t>& offsets, std::int64_t bag,
                         std::int64_t id_count) {
  return (bag + 1 < std::ssize(offsets) ? offsets[bag + 1] : id_count) - offsets[bag];
}

Value pool_class(const Value& table, const Value& ids, const std::optional<Value>& weights,
                 isa::Combiner combiner, const std::vector<Bag>& bags) {
  Graph& graph = table.graph();
  const std::int64_t count = std::ssize(bags);
  const std::int64_t size = std::ranges::max(bags, {}, &Bag::size).size;
  if (size == 0) return full(graph, table.type(), {count, table.size(1)}, 0);
  const bool is_even = std::ranges::min(bags, {}, &Bag::size).size == size;
  const bool is_one_stretch = is_even && bags.back().start - bags[0].start == (count - 1) * size;
  std::vector<std::int64_t> positions;
  std::vector<std::int64_t> sizes;
  for (const Bag& bag : bags) {
    sizes.push_back(bag.size);
    for (std::int64_t i = 0; i < size && !is_one_stretch; ++i)
      positions.push_back(bag.start + std::min(i, bag.size - 1));
  }
  const auto picked = [&](const Value& list, const Shape& shape) {
    return reshape(is_one_stretch ? slice(list, 0, bags[0].start, count * size)
                                  : gather(list, integers(graph, positions), 0),
                   shape);
  };
  const Value lengths = reshape(integers(graph, sizes), {count, 1, 1});
  const auto sum = [&](const Value& terms) {
    return reduce(
        VectorOp::kAdd,
        is_even ? terms
                : select(less(iota(graph, size, 1, 3), lengths), terms, scalar_like(terms, 0)),
        {1});
  };

  const Value rows = gather(table, picked(ids, {count, size}), 0);
  const std::optional<Value> scales =
      weights ? std::optional(picked(*weights, {count, size, 1})) : std::nullopt;
  Value pooled = sum(scales ? rows * *scales : rows);
  if (combiner != isa::Combiner::kSum) {
    const bool takes_root = combiner == isa::Combiner::kSqrtN;
    Value divisor =
        !scales ? cast(lengths, table.type()) : sum(takes_root ? *scales * *scales : *scales);
    if (takes_root) divisor = sqrt(divisor);
    kept_wide(divisor);  // bf16 cannot count past 256
    pooled = select(equal(divisor, 0), scalar_like(pooled, 0), pooled / divisor);
  }
  return reshape(pooled, {count, table.size(1)});
}

}  // namespace

Value pool_ragged_bags(const Value& table, const Value& ids,
                       const std::vector<std::int64_t>& offsets,
                       const std::optional<Value>& weights, isa::Combiner combiner) {
  if (offsets.empty()) return full(table.graph(), table.type(), {0, table.size(1)}, 0);
  std::map<std::int64_t, std::vector<Bag>> classes;
  for (std::int64_t i = 0; i < std::ssize(offsets); ++i) {
    const std::int64_t size = size_of_bag(offsets, i, ids.size(0));
    classes[class_of(size)].push_back({i, offsets[i], size});
  }
  std::vector<Value> pieces;
  std::vector<std::int64_t> places(offsets.size());
  std::int64_t place = 0;
  for (const auto& [size, bags] : classes) {
    pieces.push_back(pool_class(table, ids, weights, combiner, bags));
    for (const Bag& bag : bags) places[bag.number] = place++;
  }
  return pieces.size() == 1 ? pieces[0]
                            : gather(concat(pieces, 0), integers(table.graph(), places), 0);
}

std::int64_t most_rows_gathered(const std::vector<std::int64_t>& offsets, std::int64_t id_count) {
  std::map<std::int64_t, std::int64_t> rows_by_class;
  std::int64_t most = 0;
  for (std::int64_t i = 0; i < std::ssize(offsets); ++i) {
    const std::int64_t size = size_of_bag(offsets, i, id_count);
    if (size > 1) most = std::max(most, rows_by_class[class_of(size)] += size);
  }
  return most;
}

}  // namespace tvp
