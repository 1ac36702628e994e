// Single operations of a decoder layer. The column `inputs` has their shapes, as in
// "[128 32 128] f32[128 128]": bf16 unless f32 or int stands before the bracket.
#include <fmt/ranges.h>

#include <charconv>

#include "compiler/ir/tensor/layers.h"
#include "runtime/validate/decoder_parts.h"
#include "runtime/validate/timed_graph.h"
#include "support/input_error.h"
#include "support/text.h"

namespace tvp {
namespace {

using enum ElementType;
using Inputs = const std::vector<Value>&;

// Of the one model with experts that has been measured so; its rows do not say.
constexpr std::int64_t kExperts = 128, kChosenExperts = 8;
constexpr std::int64_t kLongestList = 1 << 20;

struct TypedShape {
  ElementType type;
  Shape shape;
};

std::vector<TypedShape> shapes_in(const std::string& text) {
  std::vector<TypedShape> all;
  const auto check = [&](bool is_right) {
    require(is_right, "inputs is '{}', and must be shapes such as [128 4096] f32[4096]",
            printable(text));
  };
  for (const std::string_view array : words_of(text, "]")) {
    const std::size_t open = array.find('[');
    check(open != std::string_view::npos);
    const std::string type = replaced(std::string(array.substr(0, open)), " ", "");
    check(type.empty() || type == "bf16" || type == "f32" || type == "int");
    Shape& shape = all.emplace_back(TypedShape{type == "f32"   ? kF32
                                               : type == "int" ? kI32
                                                               : kBf16,
                                               {}})
                       .shape;
    for (const std::string_view word : words_of(array.substr(open + 1), " ,")) {
      std::int64_t& size = shape.emplace_back();
      const auto [end, error] = std::from_chars(word.begin(), word.end(), size);
      check(error == std::errc() && end == word.end() && size > 0 && size <= kLongestList);
    }
  }
  return all;
}

std::vector<Value> attention(Inputs x) {
  require(x[0].size(1) % x[1].size(1) == 0 && x[1].shape() == x[2].shape() &&
              x[0].size(0) == x[1].size(0) && x[0].size(2) <= x[1].size(2),
          "its queries, keys and values do not go together");
  const auto by_head = [](const Value& y) { return regroup(y, 0, 2, {y.size(0) * y.size(1)}); };
  return {decoder::attend(by_head(x[0]), by_head(x[1]), by_head(x[2]))};
}

std::vector<Value> dispatch(Inputs x) {
  return {gather(x[0], decoder::order_by_expert(x[1]) / static_cast<double>(x[1].size(1)), 0)};
}

std::vector<Value> combine(Inputs x) {
  const std::int64_t rows = x[1].elements();
  require(x[0].size(0) == rows && x[1].shape() == x[2].shape(),
          "it needs a row and a weight for each id");
  const Value experts = decoder::counting(x[0].graph(), kExperts);
  const Value is_chosen = cast(equal(reshape(x[1], {rows, 1}), experts), kI32);
  const Value so_far = scan(VectorOp::kAdd, is_chosen, 0);
  const Value totals = slice(so_far, 0, rows - 1, 1);
  const Value starts = scan(VectorOp::kAdd, totals, 1) - totals;
  const Value places = reduce(VectorOp::kAdd, is_chosen * (so_far + starts - 1), {1});
  return {decoder::weighted_sum(gather(x[0], reshape(places, {rows}), 0), x[2])};
}

struct LayerOperation {
  std::string name;
  std::vector<int> ranks;  // of its inputs
  std::vector<Value> (*build)(Inputs);
};

const std::vector<LayerOperation>& layer_operations() {
  using Results = std::vector<Value>;
  const auto norm = [](Inputs x) { return Results{decoder::rms_norm(x[0], x[1])}; };
  static const std::vector<LayerOperation> all = {
      {"rmsnorm", {2, 1}, norm},
      {"q_norm", {3, 1}, norm},
      {"rope_q", {3, 2, 2}, [](Inputs x) { return Results{decoder::rotate(x[0], x[1], x[2])}; }},
      {"residual", {2, 2}, [](Inputs x) { return Results{cast(x[0] + x[1], kBf16)}; }},
      {"silu_mul",
       {2},
       [](Inputs x) {
         const std::int64_t half = x[0].size(1) / 2;
         return Results{
             cast(decoder::silu(slice(x[0], 1, 0, half)) * slice(x[0], 1, half, half), kBf16)};
       }},
      {"attn_prefill", {4, 4, 4}, attention},
      {"attn_decode", {4, 4, 4}, attention},
      {"router_post",
       {2},
       [](Inputs x) {
         const auto [weights, ids] = decoder::route(x[0], std::min(kChosenExperts, x[0].size(1)));
         return Results{weights, ids};
       }},
      {"dispatch", {2, 2}, dispatch},
      {"combine", {2, 2, 2}, combine}};
  return all;
}

// Integers are the ids of experts, which steer addresses, and so are given.
Simulated time_operation(const LayerOperation& operation, const std::vector<TypedShape>& shapes,
                         const Platform& platform) {
  Graph graph;
  graph.mark_as_traced();
  graph.begin_origin({operation.name, operation.name});
  std::vector<Value> inputs;
  for (const auto& [type, shape] : shapes) {
    require(type != kI32 || element_count(shape) <= kLongestList, "it has more than {} ids",
            kLongestList);
    inputs.push_back(
        type == kI32 ? reshape(decoder::evenly_spread(graph, element_count(shape), kExperts), shape)
                     : graph.input(fmt::format("input{}", inputs.size()), type, shape));
  }
  for (const Value& result : operation.build(inputs))
    graph.add_output(fmt::format("result{}", graph.outputs().size()), result);
  return time_graph(graph, Precision::kDeclared, platform);
}

}  // namespace

std::vector<Measurement> measured_operations(const MeasuredRow& row) {
  if (row.word("op").empty()) return {};
  std::vector<std::string> names;
  for (const LayerOperation& one : layer_operations()) names.push_back(one.name);
  const LayerOperation& operation =
      *std::ranges::find(layer_operations(), row.choice("op", names), &LayerOperation::name);
  const std::vector<TypedShape> shapes = shapes_in(row.word("inputs"));
  require(std::ranges::equal(shapes, operation.ranks, {},
                             [](const TypedShape& one) { return std::ssize(one.shape); }),
          "{} takes {} inputs, of {} axes", operation.name, operation.ranks.size(),
          fmt::join(operation.ranks, ", "));
  require(type_in(row, "dtype") == "bf16", "the dtype of {} must be bf16", operation.name);
  const Shape& largest = shapes[operation.name == "attn_decode" ? 1 : 0].shape;
  return {{row.name_or(fmt::format("{} {}", operation.name, fmt::join(largest, "x"))),
           [&operation, shapes](const Platform& platform) {
             return time_operation(operation, shapes, platform);
           }}};
}

}  // namespace tvp
