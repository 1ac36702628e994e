#pragma once

#include "compiler/frontends/llm/weights.h"
#include "compiler/ir/kernel/kernel.h"
#include "compiler/ir/tensor/precision.h"

namespace tvp::llm {

inline ElementType activation_type_for(Precision precision) {
  return precision == Precision::kBf16 ? ElementType::kBf16 : ElementType::kF32;
}

// All that a step's graph is built from.
struct StepContext {
  const Job& job;
  Split split;
  Precision precision;
  bool tiles_attention;
  Residents& residents;

  ElementType activation_type() const { return activation_type_for(precision); }
  // A tensor whose first axis is the sequences, which the data groups split. A tensor group splits
  // `tensor_axis`, if there is one.
  Residents::Resident by_sequence(const std::string& name, const Shape& shape, ElementType stored,
                                  int tensor_axis = -1) const;
  // The same, for one that the host writes.
  Value sequences(Graph& graph, const std::string& name, std::function<Tensor()> ids) const;
  Value prompt(Graph& graph) const;
};

// The positions in a sequence that a step works on: `count` of them, from `earliest` + `offset` on.
struct Positions {
  std::int64_t count;
  std::int64_t earliest = 0;
  Expr offset = 0;  // a run-time scalar, from 0 to `largest_offset`
  std::int64_t largest_offset = 0;

  // How many come before them.
  Expr past() const { return offset + earliest; }
};

// The model's forward pass.
class Transformer {
 public:
  // Its layers' names start with `prefix`.
  Transformer(const StepContext& context, Graph& graph, std::string prefix, Positions positions);

  // From ids of [sequences, positions] to the last layer's [tokens, hidden].
  Value decode(const Value& ids);
  Value final_norm(const Value& x) { return norm(x, "model.norm"); }
  // A function from normalised tokens, along any leading axes, to their logits.
  std::function<Value(const Value&)> head();

  void begin(const std::string& name, const std::string& op);
  Weights& weights() { return weights_; }

 private:
  Value embed(const Value& ids);
  Value norm(const Value& x, const std::string& name);
  Value with_bias(const Value& x, const std::string& name);
  Value project(const Value& x, const std::string& name);
  Value add_projection(const Value& residual, const Value& x, const std::string& name);
  Value rotate(const Value& x, const Value& cosines, const Value& sines) const;
  Expr keys_seen(const Expr& past, std::int64_t window) const;
  std::int64_t most_keys_seen(std::int64_t window) const;
  Value with_cache(const Value& x, const std::string& name, std::int64_t window);
  Value attend(const Value& q, const Value& k, const Value& v, std::int64_t window) const;
  Value add_attention(const Value& x, const std::string& layer, std::int64_t window);
  Value add_mlp(const Value& x, const std::string& layer);

  const StepContext& context_;
  const ModelConfig& model_;
  Graph& graph_;
  Weights weights_;
  std::string prefix_;
  Positions positions_;
  std::int64_t count_;
  Value key_positions_, cosines_, sines_, query_cosines_, query_sines_;
};

}  // namespace tvp::llm
