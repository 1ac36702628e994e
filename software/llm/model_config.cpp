#include "software/llm/model_config.h"

#include <cmath>
#include <numbers>

#include "software/llm/json_file.h"
#include "support/arithmetic.h"
#include "support/files.h"

namespace tvp::llm {
namespace {

using Json = nlohmann::json;

constexpr std::int64_t kMostLayers = 512, kWidest = 1 << 20, kLargestVocabulary = 1 << 22,
                       kLargestHead = 4096;

bool has(const Json& config, const std::string& key) {
  return config.contains(key) && !config[key].is_null();
}

double number_at(const Json& config, const std::string& key,
                 std::optional<double> otherwise = std::nullopt) {
  if (!has(config, key) && otherwise) return *otherwise;
  require(has(config, key), "'{}' is missing", key);
  require(config[key].is_number() && config[key] > 0, "'{}' must be a positive number", key);
  return config[key];
}

std::int64_t count_at(const Json& config, const std::string& key, std::int64_t most,
                      std::optional<double> otherwise = std::nullopt) {
  const double count = number_at(config, key, otherwise);
  require(count == std::round(count) && count <= static_cast<double>(most),
          "'{}' must be a whole number of at most {}", key, most);
  return static_cast<std::int64_t>(count);
}

bool flag_at(const Json& config, const std::string& key) {
  require(!has(config, key) || config[key].is_boolean(), "'{}' must be true or false", key);
  return has(config, key) && config[key];
}

std::string word_at(const Json& config, const std::string& key, const std::string& otherwise) {
  require(!has(config, key) || config[key].is_string(), "'{}' must be a string", key);
  return has(config, key) ? printable(lower_case(config[key].get<std::string>())) : otherwise;
}

std::string check_family(const Json& config) {
  for (const char* key : {"num_local_experts", "num_experts", "n_routed_experts"})
    require(!has(config, key) || config[key] <= 1,
            "it is a mixture of experts ('{}'), which is not supported", key);
  std::string family = word_at(config, "model_type", "llama");
  require(family == "llama" || family == "mistral" || family == "qwen2",
          "model_type '{}' is not supported; llama, mistral and qwen2 are", family);
  const std::string activation = word_at(config, "hidden_act", "silu");
  require(activation == "silu" || activation == "swish",
          "hidden_act '{}' is not supported; silu is", activation);
  require(!has(config, "quantization_config"),
          "quantised checkpoints are not supported; give the plain one, and 'weights: int8' in the "
          "job");
  require(!flag_at(config, "use_sliding_window") ||
              (has(config, "max_window_layers") &&
               config["max_window_layers"] >= number_at(config, "num_hidden_layers")),
          "use_sliding_window, for a window in only some layers, is not supported");
  return family;
}

// Llama 3 slows the waves that are longer than the context that it first had, and blends those
// between.
double llama3_frequency(double frequency, const Json& rope) {
  const double low = number_at(rope, "low_freq_factor"), high = number_at(rope, "high_freq_factor");
  require(low < high, "low_freq_factor must be below high_freq_factor");
  const double waves =
      number_at(rope, "original_max_position_embeddings") * frequency / (2 * std::numbers::pi);
  return std::lerp(frequency / number_at(rope, "factor"), frequency,
                   std::clamp((waves - low) / (high - low), 0.0, 1.0));
}

std::vector<double> rotary_frequencies(const Json& config, std::int64_t head_size) {
  Json rope = Json::object();
  for (const char* key : {"rope_parameters", "rope_scaling"}) {  // the older key wins, whole
    require(!has(config, key) || config[key].is_object(), "'{}' must be an object", key);
    if (has(config, key) && !config[key].empty()) rope = config[key];
  }
  require(
      number_at(rope, "partial_rotary_factor", number_at(config, "partial_rotary_factor", 1)) == 1,
      "a partial_rotary_factor is not supported");
  const std::string type = word_at(rope, "rope_type", word_at(rope, "type", "default"));
  require(type == "default" || type == "linear" || type == "llama3",
          "rope_type '{}' is not supported; default, linear and llama3 are", type);
  const double base = number_at(rope, "rope_theta", number_at(config, "rope_theta", 10000));
  std::vector<double> frequencies;
  for (std::int64_t i = 0; i < head_size; i += 2) {
    const double frequency =
        std::pow(base, -static_cast<double>(i) / static_cast<double>(head_size));
    frequencies.push_back(type == "llama3"   ? llama3_frequency(frequency, rope)
                          : type == "linear" ? frequency / number_at(rope, "factor")
                                             : frequency);
  }
  return frequencies;
}

ModelConfig config_from(const Json& config) {
  const std::string family = check_family(config);
  ModelConfig model;
  model.vocabulary = count_at(config, "vocab_size", kLargestVocabulary);
  model.hidden = count_at(config, "hidden_size", kWidest);
  model.intermediate = count_at(config, "intermediate_size", kWidest);
  model.layers = count_at(config, "num_hidden_layers", kMostLayers);
  model.heads = count_at(config, "num_attention_heads", kLargestHead);
  model.key_heads = count_at(config, "num_key_value_heads", kLargestHead, model.heads);
  model.head_size = count_at(config, "head_dim", kLargestHead, model.hidden / model.heads);
  require(model.heads % model.key_heads == 0,
          "its {} heads do not divide by its {} num_key_value_heads", model.heads, model.key_heads);
  require(model.head_size > 0 && model.head_size % 2 == 0, "a head's size must be even, and is {}",
          model.head_size);
  if (family == "mistral" && (has(config, "sliding_window") || !config.contains("sliding_window")))
    model.window = count_at(config, "sliding_window", INT32_MAX, 4096);
  if (has(config, "pad_token_id")) {
    const Json& id = config["pad_token_id"];
    require(id.is_number_integer(), "'pad_token_id' must be a whole number");
    model.padding_id = id.get<std::int64_t>() + (id < 0 ? model.vocabulary : 0);
  }
  model.norm_epsilon = number_at(config, "rms_norm_eps", 1e-6);
  model.is_tied = flag_at(config, "tie_word_embeddings");
  model.has_output_bias = family == "llama" && flag_at(config, "attention_bias");
  model.has_qkv_bias = family == "qwen2" || model.has_output_bias;
  model.has_mlp_bias = family == "llama" && flag_at(config, "mlp_bias");
  model.frequencies = rotary_frequencies(config, model.head_size);
  return model;
}

}  // namespace

ModelConfig read_model_config(const std::filesystem::path& file) {
  const SharedBytes text = map_file(file);
  return in_context(file.string(), [&] {
    require(text.size() <= kMiB, "it may take {}", format_bytes(kMiB));
    return config_from(parse_json_object(text.span()));
  });
}

}  // namespace tvp::llm
