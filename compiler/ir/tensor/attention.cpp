#include "compiler/ir/tensor/attention.h"

#include "compiler/ir/tensor/ops.h"

namespace tvp {
namespace {

Shape sizes_of(std::string_view dims, const Shape& space) {
  Shape sizes;
  for (const char dim : dims) sizes.push_back(space[kAttentionDims.find(dim)]);
  return sizes;
}

// `dims` names the view's axes.
View spread_view(const View& view, std::string_view dims, const Shape& space) {
  Axes places;
  for (const char dim : dims) places.push_back(static_cast<int>(kAttentionDims.find(dim)));
  return view.spread(space, places);
}

Value spread(const Value& x, std::string_view dims, const Shape& space) {
  return {x.node, spread_view(x.view, dims, space)};
}

}  // namespace

Value causal_attention(const Value& q, const Value& k, const Value& v, const Value& positions,
                       std::int64_t window) {
  const std::int64_t queries = q.size(1), keys = k.size(1);
  const Shape space = {q.size(0), q.size(2), q.size(3), queries, keys, q.size(4)};
  const op::Attention attention = {.window = window < keys ? window : 0};
  Node node = {attention,
               q.type(),
               q.shape(),
               {spread(q, "bqhgd", space), spread(k, "bkhd", space), spread(v, "bkhd", space)}};
  if (queries > 1 || attention.window > 0) {
    node.inputs.push_back(
        spread(slice_at(positions, 0, k.view.extent(1) - queries, queries), "q", space));
    node.inputs.push_back(spread(limit_to(positions, 0, k.view.extent(1)), "k", space));
  }
  return {&q.graph().add(std::move(node)), View::dense(q.shape())};
}

std::array<Value, 3> attention_gradients(Node& attention, const Value& gradient) {
  Graph& graph = *attention.graph;
  const Shape space = attention.inputs[0].shape(), rows = sizes_of("bqhg", space);
  const Value result = {&attention, View::dense(attention.space)};
  Node& log_sums = graph.add(
      {op::Attention{AttentionPart::kLogSum}, attention.type, rows, {result}, {ElementType::kF32}});
  const Value products =
      stored_as(reduce(VectorOp::kAdd, gradient * result, {4}), ElementType::kF32);
  Node node = {op::Attention{AttentionPart::kQueryGradient, attention.as<op::Attention>()->window},
               attention.type, attention.space, attention.inputs};
  node.inputs.insert(
      node.inputs.begin() + 3,
      {spread(gradient, "bqhgd", space), spread({&log_sums, View::dense(rows)}, "bqhg", space),
       spread(reshape(products, rows), "bqhg", space)});
  Node& of_queries = graph.add(node);
  node.as<op::Attention>()->part = AttentionPart::kKeyValueGradient;
  node.space = joined({2}, sizes_of("bkhd", space));
  Node& of_both = graph.add(node);
  const std::vector<View> halves = attention_results(of_both);
  return {{{&of_queries, attention_results(of_queries)[0].compact()},
           {&of_both, halves[0].compact()},
           {&of_both, halves[1].compact()}}};
}

bool is_masked(const Node& attention) {
  return !attention.as<op::Attention>()->change && !is_float(attention.inputs.back().type());
}

std::vector<View> attention_results(const Node& node) {
  if (node.as<op::Attention>()->change) return {node.as<op::Attention>()->result};
  const AttentionPart part = node.as<op::Attention>()->part;
  if (part == AttentionPart::kLogSum)
    return {spread_view(View::dense(node.space), "bqhg", node.inputs[0].node->inputs[0].shape())};
  const Shape& space = node.inputs[0].shape();
  if (part != AttentionPart::kKeyValueGradient)
    return {spread_view(View::dense(node.space), "bqhgd", space)};
  std::vector<View> halves(2, spread_view(View::dense(sizes_of("bkhd", space)), "bkhd", space));
  halves[1].offset = node.elements() / 2;
  return halves;
}

}  // namespace tvp
