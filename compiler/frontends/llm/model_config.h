#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace tvp::llm {

// The rotary position embedding.
struct Rotary {
  std::vector<double> frequencies;  // for each pair of a head's elements
  double magnitude = 1;             // by which it multiplies queries and keys
};

// A field of the config by which transformers keeps only so many tokens in its KV cache, although
// the model has no such window. Past that length, it gives other tokens with a cache than without.
struct CacheLimit {
  std::string field;
  std::int64_t tokens = 0;
};

// A decoder of the Llama family.
struct ModelConfig {
  std::int64_t vocabulary = 0, hidden = 0, intermediate = 0, layers = 0;
  std::int64_t heads = 0, key_heads = 0, head_size = 0;
  std::vector<std::int64_t> windows;  // the keys that a query sees in each layer; 0 for all
  std::optional<CacheLimit> cache_limit;
  Rotary rotary;
  double norm_epsilon = 0;
  bool is_tied = false;
  bool has_qkv_bias = false, has_output_bias = false, has_mlp_bias = false;
  std::string weights_file;  // empty for the usual names

  // For training.
  std::optional<std::int64_t> padding_id;  // whose row learns nothing from being looked up
  bool has_dropout = false, recomputes = false;

  std::int64_t group() const { return heads / key_heads; }
};

// Hugging Face's config.json, as transformers 5 reads it. Throws InputError.
ModelConfig read_model_config(const std::filesystem::path& file);

}  // namespace tvp::llm
