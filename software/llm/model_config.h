#pragma once

#include <filesystem>
#include <optional>
#include <vector>

namespace tvp::llm {

// A decoder of the Llama family.
struct ModelConfig {
  std::int64_t vocabulary = 0, hidden = 0, intermediate = 0, layers = 0;
  std::int64_t heads = 0, key_heads = 0, head_size = 0;
  std::int64_t window = 0;                 // 0 for none
  std::optional<std::int64_t> padding_id;  // whose row learns nothing from being looked up
  double norm_epsilon = 0;
  bool is_tied = false;
  bool has_qkv_bias = false, has_output_bias = false, has_mlp_bias = false;
  std::vector<double> frequencies;  // of the rotary embedding, for each pair

  std::int64_t group() const { return heads / key_heads; }
};

// Hugging Face's config.json. Throws InputError.
ModelConfig read_model_config(const std::filesystem::path& file);

}  // namespace tvp::llm
