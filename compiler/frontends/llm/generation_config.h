#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

namespace tvp::llm {

// What a model's folder says about choosing tokens, as far as transformers'
// generate(do_sample=False) acts on it.
struct GenerationConfig {
  double repetition_penalty = 1;
  bool asks_for_sampling = false;
  // One that marks padding and nothing else, so not the start or the end of a text.
  std::optional<std::int64_t> padding_id;
};

// From the generation_config.json beside the model's config, or else from that config itself.
// Throws InputError for any other field that would change a greedy choice.
GenerationConfig read_generation_config(const std::filesystem::path& model_config);

}  // namespace tvp::llm
