#include "compiler/frontends/llm/generation_config.h"

#include <algorithm>
#include <map>

#include "compiler/frontends/llm/json_file.h"
#include "support/arithmetic.h"
#include "support/input_error.h"
#include "support/input_files.h"

namespace tvp::llm {
namespace {

void refuse_other_decoding(const Json& config) {
  const Json none = Json::array();
  // Each field, with the value that switches it off.
  const std::map<std::string, Json> unsupported = {{"bad_words_ids", none},
                                                   {"begin_suppress_tokens", none},
                                                   {"constraints", none},
                                                   {"dola_layers", none},
                                                   {"encoder_no_repeat_ngram_size", 0},
                                                   {"encoder_repetition_penalty", 1},
                                                   {"exponential_decay_length_penalty", none},
                                                   {"force_words_ids", none},
                                                   {"forced_bos_token_id", none},
                                                   {"forced_eos_token_id", none},
                                                   {"guidance_scale", 1},
                                                   {"min_length", 0},
                                                   {"min_new_tokens", 0},
                                                   {"no_repeat_ngram_size", 0},
                                                   {"num_beams", 1},
                                                   {"num_return_sequences", 1},
                                                   {"penalty_alpha", 0},
                                                   {"remove_invalid_values", false},
                                                   {"sequence_bias", none},
                                                   {"suppress_tokens", none},
                                                   {"token_healing", false},
                                                   {"watermarking_config", none}};
  const auto refuse_unless = [](bool is_off, const std::string& key) {
    require(is_off,
            "'{}' is not supported; with 'generation_config: false' in the job, each token is the "
            "one with the largest logit",
            key);
  };
  for (const auto& [key, off] : unsupported)
    refuse_unless(!has(config, key) || config[key] == off, key);
  refuse_unless(word_at(config, "cache_implementation", "") != "quantized", "cache_implementation");
}

std::optional<std::int64_t> padding_id_of(const Json& config) {
  if (!has(config, "pad_token_id")) return std::nullopt;
  const Json& id = config["pad_token_id"];
  require(id.is_number_integer(), "'pad_token_id' must be a whole number");
  for (const char* key : {"bos_token_id", "eos_token_id"}) {
    // The field is one id or a list, and the iterators of a single value visit that value.
    if (has(config, key) &&
        std::find(config[key].begin(), config[key].end(), id) != config[key].end())
      return std::nullopt;
  }
  return id.get<std::int64_t>();
}

}  // namespace

GenerationConfig read_generation_config(const std::filesystem::path& model_config) {
  const std::filesystem::path own = model_config.parent_path() / "generation_config.json";
  record_input(own);
  std::error_code absent;
  const std::filesystem::path& file =
      std::filesystem::exists(std::filesystem::symlink_status(own, absent)) ? own : model_config;
  const Json config = read_json_object(file, kMiB);
  return in_context(file.string(), [&] {
    refuse_other_decoding(config);
    return GenerationConfig{positive_at(config, "repetition_penalty", 1),
                            flag_at(config, "do_sample"), padding_id_of(config)};
  });
}

}  // namespace tvp::llm
