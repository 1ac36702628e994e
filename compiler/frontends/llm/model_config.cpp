#include "compiler/frontends/llm/model_config.h"

#include <algorithm>

#include "compiler/frontends/llm/json_file.h"
#include "compiler/frontends/llm/rotary.h"
#include "support/arithmetic.h"
#include "support/input_error.h"

namespace tvp::llm {
namespace {

constexpr std::int64_t kMostLayers = 512, kWidest = 1 << 20, kLargestVocabulary = 1 << 22,
                       kLargestHead = 4096, kWidestWindow = INT32_MAX;

// What transformers' class for the family takes for a field that is left out.
Json defaults_of(const std::string& family) {
  Json defaults = {{"vocab_size", 32000},        {"hidden_size", 4096},
                   {"intermediate_size", 11008}, {"num_hidden_layers", 32},
                   {"num_attention_heads", 32},  {"max_position_embeddings", 2048}};
  if (family == "mistral" || family == "ministral")
    defaults.update({{"intermediate_size", 14336},
                     {"num_key_value_heads", 8},
                     {"max_position_embeddings", 131072},
                     {"sliding_window", 4096}});
  if (family == "qwen2")
    defaults.update({{"vocab_size", 151936},
                     {"intermediate_size", 22016},
                     {"num_key_value_heads", 32},
                     {"max_position_embeddings", 32768},
                     {"sliding_window", 4096}});
  return defaults;
}

std::string family_of(const Json& config) {
  if (!has(config, "model_type")) {
    require(!has(config, "architectures") ||
                config["architectures"] == Json::array({"LlamaForCausalLM"}),
            "'model_type' is missing, and 'architectures' does not name Llama");
    return "llama";
  }
  std::string family = word_at(config, "model_type", "");
  require(family == "llama" || family == "mistral" || family == "ministral" || family == "qwen2",
          "model_type '{}' is not supported; llama, mistral, ministral and qwen2 are", family);
  return family;
}

void refuse_other_architectures(const Json& config) {
  const std::string activation = word_at(config, "hidden_act", "silu");
  require(activation == "silu" || activation == "swish",
          "hidden_act '{}' is not supported; silu is", activation);
  require(!has(config, "quantization_config"),
          "quantised checkpoints ('quantization_config') are not supported; give the plain one, "
          "and 'weights: int8' in the job");
  // transformers takes a null for false here.
  require(flag_at(config, "is_causal", !config.contains("is_causal")),
          "'is_causal' must be true: attention to later tokens is not supported");
  require(!flag_at(config, "is_encoder_decoder"), "'is_encoder_decoder' is not supported");
  for (const char* key : {"per_layer_config", "kv_sharing_modes", "configuration_files"})
    require(!has(config, key) || config[key].empty(), "'{}' is not supported", key);
}

// Which layers `layer_types` gives a window.
std::vector<bool> listed_sliding_layers(const Json& config, std::int64_t layers) {
  const Json& types = config["layer_types"];
  require(types.is_array() && std::ssize(types) == layers,
          "'layer_types' must be a list with an entry for each of the {} layers", layers);
  std::vector<bool> slides;
  for (const Json& type : types) {
    slides.push_back(type == "sliding_attention");
    require(slides.back() || type == "full_attention" || type == "attention",
            "entry {} of 'layer_types' is not supported; full_attention and sliding_attention are",
            slides.size() - 1);
  }
  return slides;
}

std::vector<std::int64_t> windows_of(const Json& config, const std::string& family,
                                     std::int64_t layers) {
  const bool is_qwen = family == "qwen2";
  const bool has_window =
      has(config, "sliding_window") && (!is_qwen || flag_at(config, "use_sliding_window"));
  std::vector<bool> slides(layers, has_window);
  if (has(config, "layer_types")) {
    slides = listed_sliding_layers(config, layers);
  } else if (is_qwen && has_window) {
    const double full_layers = number_at(config, "max_window_layers", 28);
    for (int layer = 0; layer < layers; ++layer) slides[layer] = layer >= full_layers;
  }
  std::vector<std::int64_t> windows;
  for (const bool has_own : slides) {
    require(!has_own || has_window, "'layer_types' has sliding_attention, which needs {}",
            is_qwen ? "a sliding_window and use_sliding_window" : "a sliding_window");
    windows.push_back(has_own ? count_at(config, "sliding_window", kWidestWindow) : 0);
  }
  return windows;
}

void read_windows(const Json& config, const std::string& family, ModelConfig& model) {
  model.windows = windows_of(config, family, model.layers);
  const std::int64_t window = std::ranges::max(model.windows);
  if (family == "llama" && window > 0) {
    model.cache_limit = {"sliding_window", window};
    std::ranges::fill(model.windows, 0);
  } else if (family != "qwen2" && window == 0 && !has(config, "layer_types") &&
             has(config, "attention_chunk_size")) {
    model.cache_limit = {"attention_chunk_size",
                         count_at(config, "attention_chunk_size", kWidestWindow)};
  }
}

void read_sizes(const Json& config, ModelConfig& model) {
  model.vocabulary = count_at(config, "vocab_size", kLargestVocabulary);
  model.hidden = count_at(config, "hidden_size", kWidest);
  model.intermediate = count_at(config, "intermediate_size", kWidest);
  model.layers = count_at(config, "num_hidden_layers", kMostLayers);
  model.heads = count_at(config, "num_attention_heads", kLargestHead);
  model.key_heads = count_at(config, "num_key_value_heads", kLargestHead, model.heads);
  model.head_size = count_at(config, "head_dim", kLargestHead, model.hidden / model.heads);
  require(model.heads % model.key_heads == 0,
          "its {} heads do not divide by its {} num_key_value_heads", model.heads, model.key_heads);
  require(model.head_size % 2 == 0, "a head's size must be even, and is {}", model.head_size);
}

void read_training_fields(const Json& config, ModelConfig& model) {
  if (has(config, "pad_token_id")) {
    const Json& id = config["pad_token_id"];
    require(id.is_number_integer(), "'pad_token_id' must be a whole number");
    if (id >= -model.vocabulary && id < model.vocabulary)
      model.padding_id = (id.get<std::int64_t>() + model.vocabulary) % model.vocabulary;
  }
  model.has_dropout = number_at(config, "attention_dropout", 0) > 0;
  model.recomputes = flag_at(config, "gradient_checkpointing");
}

ModelConfig config_from(const Json& given) {
  for (const char* key : {"num_local_experts", "num_experts", "n_routed_experts"})
    require(!has(given, key) || given[key] <= 1,
            "it is a mixture of experts ('{}'), which is not supported", key);
  const std::string family = family_of(given);
  // Without a model_type it may be any JSON file, so it has to give its sizes.
  Json config = has(given, "model_type") ? defaults_of(family) : Json::object();
  config.update(given);
  refuse_other_architectures(config);

  ModelConfig model;
  read_sizes(config, model);
  read_windows(config, family, model);
  read_training_fields(config, model);
  model.rotary = rotary_of(config, model.head_size);
  model.norm_epsilon = number_at(config, "rms_norm_eps", 1e-6);
  model.is_tied = flag_at(config, "tie_word_embeddings");
  model.has_output_bias = family == "llama" && flag_at(config, "attention_bias");
  model.has_qkv_bias = family == "qwen2" || model.has_output_bias;
  model.has_mlp_bias = family == "llama" && flag_at(config, "mlp_bias");
  if (has(config, "transformers_weights")) {
    require(config["transformers_weights"].is_string(), "'transformers_weights' must be a string");
    model.weights_file = config["transformers_weights"];
  }
  return model;
}

}  // namespace

ModelConfig read_model_config(const std::filesystem::path& file) {
  const Json config = read_json_object(file, kMiB);
  return in_context(file.string(), [&] { return config_from(config); });
}

}  // namespace tvp::llm
