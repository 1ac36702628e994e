#include "compiler/frontends/llm/transformer.h"

#include <fmt/format.h>

#include <cmath>

#include "compiler/ir/tensor/attention.h"
#include "compiler/ir/tensor/layers.h"
#include "compiler/ir/tensor/ops.h"
#include "support/text.h"

namespace tvp::llm {
namespace {

using enum ElementType;

Value times_transposed(const Value& x, const Parameter& parameter) {
  const Value sums = contract(unsqueeze(x, x.rank() - 1), parameter.values, 1);
  return parameter.scales ? sums * *parameter.scales : sums;
}

// With tanh, which cannot overflow as exp(-x) does.
Value silu(const Value& x) {
  const Value half = x * 0.5;
  return half * tanh(half) + half;
}

}  // namespace

Residents::Resident StepContext::by_sequence(const std::string& name, const Shape& shape,
                                             ElementType stored, int tensor_axis) const {
  return {{.name = name,
           .shape = shape,
           .declared = is_float(stored) ? kF32 : kI64,
           .stored = stored,
           .blocks = split.blocks(shape, true, tensor_axis)}};
}

Value StepContext::sequences(Graph& graph, const std::string& name,
                             std::function<Tensor()> ids) const {
  Residents::Resident resident = by_sequence(name, {job.batch(), job.length()}, kI32);
  resident.tensor.is_live = true;
  resident.contents = std::move(ids);
  return residents.input(graph, std::move(resident));
}

Value StepContext::prompt(Graph& graph) const {
  return sequences(graph, "prompt", [ids = job.prompt] { return ids.values(); });
}

Transformer::Transformer(const StepContext& context, Graph& graph, std::string prefix,
                         Positions positions)
    : context_(context),
      model_(context.job.model),
      graph_(graph),
      weights_(context.job, context.split, context.activation_type(), context.residents, graph),
      prefix_(std::move(prefix)),
      positions_(std::move(positions)),
      count_(positions_.count) {
  std::int64_t most_keys = 0;
  for (const std::int64_t window : model_.windows)
    most_keys = std::max(most_keys, most_keys_seen(window));
  key_positions_ = cast(iota(graph, most_keys), kI32);
  // The rotary tables are constants with a row for each position that any launch may have, as
  // [positions, heads, group, halves, pairs].
  const Rotary& rotary = model_.rotary;
  const Value frequencies = kept_wide(
      graph.constant(make_tensor(rotary.frequencies, {model_.head_size / 2}).converted(kF32)));
  const Value angles =
      kept_wide(kept_wide(cast(iota(graph, count_ + positions_.largest_offset, 0, 5) +
                                   static_cast<double>(positions_.earliest),
                               kF32)) *
                frequencies);
  const Value signs = graph.constant(make_tensor(std::vector{-1.0, 1.0}, {2, 1}).converted(kF32));
  cosines_ = kept_wide(map(VectorOp::kCos, {angles}));
  sines_ = kept_wide(map(VectorOp::kSin, {angles}) * signs);
  // The queries take the keys' magnitude too, which gives the same scores.
  const double scale =
      rotary.magnitude * rotary.magnitude / std::sqrt(static_cast<double>(model_.head_size));
  query_cosines_ = kept_wide(cosines_ * scale);
  query_sines_ = kept_wide(sines_ * scale);
  for (Value* table : {&cosines_, &sines_, &query_cosines_, &query_sines_})
    *table = slice_at(*table, 0, positions_.offset, count_);
}

void Transformer::begin(const std::string& name, const std::string& op) {
  std::string shorter = name;
  for (const char* part : {"model.", "layers.", "self_attn.", "mlp.", "layer"})
    shorter = replaced(shorter, part, "");
  graph_.begin_origin({prefix_ + shorter, op});
}

Value Transformer::embed(const Value& ids) {
  begin("embed_tokens", "Gather");
  Value rows = gather(weights_.parameter(kTableName).values, reshape(ids, {ids.elements()}), 0);
  if (!context_.job.trains || !model_.padding_id) return rows;
  const Value frozen = with_hint(materialise(rows), Hint::kStopGradient);
  return select(equal(reshape(ids, {ids.elements(), 1}),
                      scalar_like(ids, static_cast<double>(*model_.padding_id))),
                frozen, rows);
}

Value Transformer::norm(const Value& x, const std::string& name) {
  begin(name, "RMSNorm");
  const Value normal = x * (1 / sqrt(mean(x * x, {1}) + model_.norm_epsilon));
  return normal * weights_.parameter(name + ".weight").values;
}

Value Transformer::with_bias(const Value& x, const std::string& name) {
  return weights_.has(name + ".bias") ? x + weights_.parameter(name + ".bias").values : x;
}

Value Transformer::project(const Value& x, const std::string& name) {
  begin(name, "MatMul");
  return with_bias(times_transposed(x, weights_.parameter(name + ".weight")), name);
}

Value Transformer::add_projection(const Value& residual, const Value& x, const std::string& name) {
  begin(name, "MatMul");
  return with_bias(times_transposed(x, weights_.parameter(name + ".weight")) + residual, name);
}

// x is [sequences, positions, heads, group, size].
Value Transformer::rotate(const Value& x, const Value& cosines, const Value& sines) const {
  const Value halves = regroup(x, 4, 1, {2, model_.head_size / 2});
  const Value swapped = flip(halves, 4) * sines;
  return swapped + with_hint(halves * cosines, Hint::kFuseWithUser);
}

// By all of this step's queries together. They are the last keys in the cache.
Expr Transformer::keys_seen(const Expr& past, std::int64_t window) const {
  return (window == 0 ? past : smaller(past, window - 1)) + count_;
}

std::int64_t Transformer::most_keys_seen(std::int64_t window) const {
  return keys_seen(positions_.earliest + positions_.largest_offset, window).number();
}

// x is [sequences, positions, heads, ...]. Returns what the queries can see, as [sequences, keys,
// heads, size].
Value Transformer::with_cache(const Value& x, const std::string& name, std::int64_t window) {
  const std::int64_t batch = x.size(0), heads = x.size(2), size = model_.head_size;
  if (context_.job.trains) return reshape(x, {batch, count_, heads, size});
  Residents::Resident resident = context_.by_sequence(
      name, {batch, heads, context_.job.length() + context_.job.steps - 1, size},
      context_.activation_type(), 1);
  resident.use = Residents::Use::kCache;
  const Value cache =
      transpose(context_.residents.input(graph_, std::move(resident)), {0, 2, 1, 3});
  const Expr past = positions_.past(), keys = keys_seen(past, window);
  const Value written = write_into(reshape(slice_at(cache, 1, past, count_), x.shape()), x);
  return limit_to(
      slice_at({written.node, cache.view}, 1, past + count_ - keys, most_keys_seen(window)), 1,
      keys);
}

Value Transformer::attend(const Value& q, const Value& k, const Value& v,
                          std::int64_t window) const {
  const Value positions = slice(key_positions_, 0, 0, k.size(1));
  if (context_.tiles_attention) return causal_attention(q, k, v, positions, window);
  Value allowed;
  if (count_ > 1) {
    const Value queries = unsqueeze(slice(positions, 0, k.size(1) - count_, count_), 1);
    allowed = less_equal(positions, queries);
    if (window > 0) allowed = allowed & less(queries - static_cast<double>(window), positions);
  }
  const auto by_head = [](const Value& x) { return unsqueeze(transpose(x, {0, 2, 1, 3}), 2); };
  return move_axis(attend_by_scores(move_axis(q, 1, 3), by_head(k), by_head(v), allowed), 3, 1);
}

Value Transformer::add_attention(const Value& x, const std::string& layer, std::int64_t window) {
  const Value normal = norm(x, layer + "input_layernorm");
  const auto heads_of = [&](const std::string& name, std::int64_t group) {
    const Value all = project(normal, fmt::format("{}self_attn.{}_proj", layer, name));
    return reshape(all, {x.size(0) / count_, count_, model_.key_heads, group, model_.head_size});
  };
  const Value plain_q = heads_of("q", model_.group());
  begin(layer + "q_rotary", "Rotary");
  const Value q = reshape(rotate(plain_q, query_cosines_, query_sines_), plain_q.shape());
  const Value plain_k = heads_of("k", 1);
  begin(layer + "k_rotary", "Rotary");
  const Value k = with_cache(rotate(plain_k, cosines_, sines_), layer + "keys", window);
  const Value v = with_cache(heads_of("v", 1), layer + "values", window);
  begin(layer + "attention", "Attention");
  const Value mixed = reshape(attend(q, k, v, window), {x.size(0), q.elements() / x.size(0)});
  return add_projection(x, mixed, layer + "self_attn.o_proj");
}

Value Transformer::add_mlp(const Value& x, const std::string& layer) {
  const Value normal = norm(x, layer + "post_attention_layernorm");
  const Value gate = project(normal, layer + "mlp.gate_proj");
  const Value opening = silu(gate);
  const Value up = project(normal, layer + "mlp.up_proj");
  return add_projection(x, up * opening, layer + "mlp.down_proj");
}

Value Transformer::decode(const Value& ids) {
  const auto checkpoint = [&](const Value& x) {
    if (!context_.job.trains) return x;
    return with_hint(stored_as(x, context_.activation_type()), Hint::kCheckpoint);
  };
  Value x = checkpoint(embed(ids));
  for (std::int64_t number = 0; number < model_.layers; ++number) {
    const std::string layer = fmt::format("model.layers.{}.", number);
    x = checkpoint(add_mlp(add_attention(x, layer, model_.windows[number]), layer));
  }
  return x;
}

std::function<Value(const Value&)> Transformer::head() {
  begin("lm_head", "MatMul");
  const Parameter& parameter = weights_.parameter(model_.is_tied ? kTableName : kHeadName);
  return [&parameter](const Value& x) { return times_transposed(x, parameter); };
}

}  // namespace tvp::llm
