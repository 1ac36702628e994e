#include "compiler/frontends/llm/rotary.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "support/input_error.h"
#include "support/text.h"

namespace tvp::llm {
namespace {

constexpr double kTurn = 2 * std::numbers::pi;
constexpr const char* kFirstContext = "original_max_position_embeddings";

// Configs of different ages keep the parameters in different places.
Json rope_parameters_of(const Json& config) {
  Json rope = Json::object();
  for (const char* key : {"rope_parameters", "rope_scaling"}) {  // the older key wins, whole
    if (!has(config, key)) continue;
    require(config[key].is_object(), "'{}' must be an object", key);
    for (const auto& item : config[key].items())
      require(!item.value().is_object(), "'{}' for each type of layer ('{}') is not supported", key,
              printable(item.key()));
    if (!config[key].empty()) rope = config[key];
  }
  for (const char* key : {"rope_theta", "partial_rotary_factor"}) {
    if (!has(rope, key) && has(config, key)) rope[key] = config[key];
  }
  if (has(config, kFirstContext)) rope[kFirstContext] = config[kFirstContext];
  if (!has(rope, kFirstContext) && has(config, "max_position_embeddings"))
    rope[kFirstContext] = config["max_position_embeddings"];
  return rope;
}

// Llama 3 slows the waves that are longer than the context that it first had, and blends those
// between.
void stretch_as_llama3(const Json& rope, Rotary& rotary) {
  const double factor = positive_at(rope, "factor"), context = positive_at(rope, kFirstContext);
  const double low = positive_at(rope, "low_freq_factor"),
               high = positive_at(rope, "high_freq_factor");
  require(low < high, "low_freq_factor must be below high_freq_factor");
  for (double& frequency : rotary.frequencies) {
    const double turns = context * frequency / kTurn;
    frequency = std::lerp(frequency / factor, frequency,
                          std::clamp((turns - low) / (high - low), 0.0, 1.0));
  }
}

double yarn_magnitude(const Json& rope, double factor) {
  const auto gain = [&](double weight) {
    return factor <= 1 ? 1 : 1 + 0.1 * weight * std::log(factor);
  };
  const double own = number_at(rope, "mscale", 0), of_all = number_at(rope, "mscale_all_dim", 0);
  return number_at(rope, "attention_factor",
                   own > 0 && of_all > 0 ? gain(own) / gain(of_all) : gain(1));
}

// YaRN (Peng et al., 2023) does the like, but blends by a pair's number, and sharpens attention.
void stretch_as_yarn(const Json& config, const Json& rope, double base, Rotary& rotary) {
  const double context = positive_at(rope, kFirstContext);
  const double factor = rope.contains("factor") && !has(rope, "factor")
                            ? positive_at(config, "max_position_embeddings") / context
                            : positive_at(rope, "factor");
  require(base > 1, "rope_theta must be above 1");
  const auto pairs = static_cast<double>(rotary.frequencies.size());
  const auto pair_that_turns = [&](double turns) {
    return pairs * std::log(context / (turns * kTurn)) / std::log(base);
  };
  double first = pair_that_turns(positive_at(rope, "beta_fast", 32)),
         last = pair_that_turns(positive_at(rope, "beta_slow", 1));
  if (flag_at(rope, "truncate", !rope.contains("truncate"))) {
    first = std::floor(first);
    last = std::ceil(last);
  }
  first = std::max(first, 0.0);
  last = std::min(last, 2 * pairs - 1);
  const double span = last == first ? 0.001 : last - first;
  for (double pair = 0; double& frequency : rotary.frequencies) {
    frequency =
        std::lerp(frequency, frequency / factor, std::clamp((pair++ - first) / span, 0.0, 1.0));
  }
  rotary.magnitude = yarn_magnitude(rope, factor);
}

}  // namespace

Rotary rotary_of(const Json& config, std::int64_t head_size) {
  const Json rope = rope_parameters_of(config);
  require(number_at(rope, "partial_rotary_factor", 1) == 1,
          "a partial_rotary_factor is not supported");
  const double base = positive_at(rope, "rope_theta", 10000);
  Rotary rotary;
  for (std::int64_t i = 0; i < head_size; i += 2)
    rotary.frequencies.push_back(
        std::pow(base, -static_cast<double>(i) / static_cast<double>(head_size)));

  const std::string type = word_at(rope, "rope_type", word_at(rope, "type", "default"));
  require(type == "default" || type == "linear" || type == "llama3" || type == "yarn",
          "rope_type '{}' is not supported; default, linear, llama3 and yarn are", type);
  in_context(fmt::format("rope_type '{}'", type), [&] {
    if (type == "linear") {
      for (double& frequency : rotary.frequencies) frequency /= positive_at(rope, "factor");
    }
    if (type == "llama3") stretch_as_llama3(rope, rotary);
    if (type == "yarn") stretch_as_yarn(config, rope, base, rotary);
  });
  return rotary;
}

}  // namespace tvp::llm
