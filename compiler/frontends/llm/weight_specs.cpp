#include "compiler/frontends/llm/weight_specs.h"

#include <fmt/format.h>

namespace tvp::llm {

WeightSpecs weight_specs(const ModelConfig& model, std::int64_t tensor_ranks) {
  WeightSpecs specs;
  const auto add = [&](const WeightSpec& spec) { specs.emplace(spec.name, spec); };
  // A tensor group splits a projection's outputs, and then the next one's inputs.
  const auto add_projection = [&](const std::string& name, const Shape& shape, int split_axis,
                                  bool has_bias) {
    add({name + ".weight", shape, split_axis});
    if (has_bias) add({name + ".bias", {shape[0]}, split_axis == 0 ? 0 : -1});
  };

  const std::int64_t hidden = model.hidden, wide = model.intermediate,
                     queries = model.heads * model.head_size,
                     keys = model.key_heads * model.head_size;
  const int vocabulary_axis = splits_vocabulary(model, tensor_ranks) ? 0 : -1;
  add({kTableName, {model.vocabulary, hidden}, vocabulary_axis, true});
  if (!model.is_tied) add({kHeadName, {model.vocabulary, hidden}, vocabulary_axis});
  add({"model.norm.weight", {hidden}});
  for (std::int64_t number = 0; number < model.layers; ++number) {
    const std::string layer = fmt::format("model.layers.{}.", number);
    add({layer + "input_layernorm.weight", {hidden}});
    add_projection(layer + "self_attn.q_proj", {queries, hidden}, 0, model.has_qkv_bias);
    add_projection(layer + "self_attn.k_proj", {keys, hidden}, 0, model.has_qkv_bias);
    add_projection(layer + "self_attn.v_proj", {keys, hidden}, 0, model.has_qkv_bias);
    add_projection(layer + "self_attn.o_proj", {hidden, queries}, 1, model.has_output_bias);
    add({layer + "post_attention_layernorm.weight", {hidden}});
    add_projection(layer + "mlp.gate_proj", {wide, hidden}, 0, model.has_mlp_bias);
    add_projection(layer + "mlp.up_proj", {wide, hidden}, 0, model.has_mlp_bias);
    add_projection(layer + "mlp.down_proj", {hidden, wide}, 1, model.has_mlp_bias);
  }
  return specs;
}

}  // namespace tvp::llm
