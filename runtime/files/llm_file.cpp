#include "runtime/files/llm_file.h"

#include <algorithm>
#include <cmath>

#include "compiler/frontends/embedding/embedding_job.h"
#include "compiler/frontends/llm/generation_config.h"
#include "runtime/files/job_file.h"
#include "runtime/files/npy.h"
#include "support/input_error.h"
#include "support/text.h"

namespace tvp {
namespace {

constexpr std::int64_t kMostPromptTokens = std::int64_t{1} << 26,
                       kLongestSequence = std::int64_t{1} << 20, kMostLlmSteps = 65536;

const std::vector<std::string> kServingFields = {"generate", "weights", "generation_config"},
                               kTrainingFields = {"steps", "recompute", "optimizer"};

Tensor checked_prompt(const Tensor& given, std::int64_t vocabulary,
                      std::optional<std::int64_t> padding_id) {
  const Tensor prompt = as_declared(given, ElementType::kI64, "prompt");
  const Shape ids = prompt.integers();
  const std::int64_t length = prompt.shape[1];
  for (std::int64_t i = 0; i < std::ssize(ids); ++i) {
    if (ids[i] < 0 || ids[i] >= vocabulary)
      throw InputError("id {} at [{}, {}] is outside the vocabulary of {}", ids[i], i / length,
                       i % length, vocabulary);
    // transformers would hide padding from attention.
    if (ids[i] == padding_id && (i % length == 0 || i % length == length - 1))
      throw InputError(
          "id {} at [{}, {}] is the model's pad_token_id, and padding is not supported; give "
          "sequences of one length, or put 'generation_config: false' in the job to read it as "
          "text",
          ids[i], i / length, i % length);
  }
  return prompt.converted(ElementType::kI32);
}

class LlmFileReader {
 public:
  explicit LlmFileReader(const WorkloadOptions& options)
      : options_(options),
        file_(options.workload),
        root_(read_job_root(file_, options.job_fields)) {}

  LlmFile read() {
    in_context(file_, [&] {
      std::vector<std::string> known = optional_llm_fields();
      known.insert(known.end(), {"format", "kind", "model", "prompt", "optimizer"});
      fields_ = fields_of(root_, known);
      std::erase_if(fields_, [](const auto& field) { return field.second.IsNull(); });
      check_format(fields_);
      for (const char* key : {"model", "prompt"})
        require(fields_.contains(key), "'{}' is missing", key);
    });
    job_.seed = options_.seed;
    with("phase",
         [&](const YAML::Node& node) { job_.trains = choice_of(node, {"serve", "train"}) == 1; });
    check_other_phase();
    has_seeded_weights_ = flag("seeded_weights", false);
    with("model", [&](const YAML::Node& node) { read_model(path_in(node)); });
    with("fsdp", [&](const YAML::Node&) { result_.shards_weights = flag_in(fields_, "fsdp"); });
    with(job_.trains ? "steps" : "generate", [&](const YAML::Node& node) {
      job_.steps = count_in(node, "the count", 1, kMostLlmSteps);
    });
    job_.trains ? read_training() : read_serving();
    with("prompt", [&](const YAML::Node& node) { read_prompt(node); });
    if (!job_.trains) check_cache_limit();
    for (const std::string& name : options_.dumped_tensors) {
      require(job_.trains ? name == "gradients" || name == "weights" : name == "logits",
              "--dump-tensor {}: serving has logits, and training has gradients and weights", name);
      job_.dumped.insert(name);
    }
    return std::move(result_);
  }

 private:
  void with(const std::string& key, const std::function<void(const YAML::Node&)>& work) const {
    if (fields_.contains(key))
      in_context(fmt::format("{}: {}", place_of(file_, fields_.at(key)), key),
                 [&] { work(fields_.at(key)); });
  }

  std::filesystem::path path_in(const YAML::Node& node) const {
    require(node.IsScalar(), "it must be a path");
    return path_beside(file_, node.Scalar());
  }

  bool flag(const std::string& key, bool otherwise) const {
    with(key, [&](const YAML::Node&) { otherwise = flag_in(fields_, key); });
    return otherwise;
  }

  // One file may describe both phases, as for a sweep. But a run must not pass for one that had a
  // field of the other phase.
  void check_other_phase() {
    const char* phase = job_.trains ? "train" : "serve";
    const auto is_given = [&](const std::string& key) { return fields_.contains(key); };
    for (const std::string& key : job_.trains ? kServingFields : kTrainingFields) {
      with(key, [&](const YAML::Node& node) {
        result_.notes.push_back(fmt::format("'{}' has no effect in phase {}", key, phase));
        if (options_.job_fields.contains("phase")) return;
        for (const auto& [varied, value] : options_.job_fields)
          require(split(varied, '.')[0] != key, "it is varied, and has no effect in phase {}",
                  phase);
        require(is_given("phase") || std::ranges::any_of(kServingFields, is_given),
                "it is for training; add 'phase: train'");
        require(key != "weights" || (word_of(node) != "int8" && word_of(node) != "fp8"),
                "{} is for serving; training takes bf16, mixed or fp32", word_of(node));
      });
    }
  }

  void read_model(const std::filesystem::path& path) {
    config_file_ = lower_case(path.extension().string()) == ".json" ? path : path / "config.json";
    llm::ModelConfig& model = job_.model = llm::read_model_config(config_file_);
    if (!has_seeded_weights_)
      job_.checkpoint = llm::Checkpoint(
          config_file_.has_parent_path() ? config_file_.parent_path() : ".", model.weights_file);
    if (job_.checkpoint.is_empty()) {
      result_.notes.push_back(fmt::format(
          "{}its weights are seeded (seed {})",
          has_seeded_weights_ ? "as the job asks, " : "the model has no safetensors file, so ",
          job_.seed));
      return;
    }
    if (model.is_tied && !job_.checkpoint.tie_head()) {
      model.is_tied = false;
      result_.notes.emplace_back(
          "lm_head.weight differs from the embedding table, so the two are not tied");
    }
    job_.checkpoint.require_exactly(llm::weight_specs(model));
  }

  void read_prompt(const YAML::Node& node) {
    const std::int64_t vocabulary = job_.model.vocabulary;
    Shape shape;
    std::function<Tensor()> make;
    if (node.IsMap()) {
      const YamlFields sizes = fields_of(node, {"batch", "length"});
      shape = {sizes.contains("batch") ? count_of(sizes, "batch", 1, kMostPromptTokens) : 1,
               count_of(sizes, "length", 1, kLongestSequence)};
      make = [shape, vocabulary, seed = job_.seed] {
        return make_tensor(seeded_ids(element_count(shape), vocabulary, 0, seed), shape)
            .converted(ElementType::kI32);
      };
    } else {
      require(node.IsScalar(), "it is the path of a .npy file of ids, or {{batch: B, length: L}}");
      Tensor ids = read_tensor_file(path_in(node), "prompt");
      if (ids.shape.size() < 2) ids.shape = {1, element_count(ids.shape)};
      require(ids.shape.size() == 2, "it has shape {}, and must be [batch, length]",
              to_string(ids.shape));
      shape = ids.shape;
      make = [ids, vocabulary, padding_id = padding_id_, place = "prompt: " + node.Scalar()] {
        return in_context(place, [&] { return checked_prompt(ids, vocabulary, padding_id); });
      };
    }
    require(element_count(shape) > 0 && element_count(shape) <= kMostPromptTokens &&
                shape[1] <= kLongestSequence,
            "it has shape {}, and may have 1 to {} tokens, and {} in a sequence", to_string(shape),
            kMostPromptTokens, kLongestSequence);
    require(!job_.trains || shape[1] > 1, "training needs sequences of at least 2 tokens");
    job_.prompt = {ElementType::kI32, shape, make};
  }

  void check_cache_limit() const {
    const std::optional<llm::CacheLimit>& limit = job_.model.cache_limit;
    if (!limit || job_.steps == 1 || job_.length() + job_.steps - 1 <= limit->tokens) return;
    throw InputError(
        "{}: '{}' is {}, and the job's sequences are longer. In this model_type, transformers cuts "
        "its KV cache to that length, but not its attention to the prompt; remove the field, or "
        "make the model_type mistral",
        config_file_.string(), limit->field, limit->tokens);
  }

  void read_generation_config() {
    const llm::GenerationConfig config = llm::read_generation_config(config_file_);
    job_.repetition_penalty = config.repetition_penalty;
    padding_id_ = config.padding_id;
    if (config.asks_for_sampling)
      result_.notes.emplace_back("tokens are chosen greedily, as with do_sample=False");
  }

  void read_serving() {
    if (flag("generation_config", true)) read_generation_config();
    with("weights", [&](const YAML::Node& node) {
      const std::size_t choice = choice_of(node, {"plain", "bf16", "int8", "fp8"});
      const bool is_narrow = options_.precision == "int8" || options_.precision == "fp8";
      require(options_.precision.empty() || word_of(node) == options_.precision ||
                  (choice != 1 && !is_narrow),
              "{} does not go with --precision {}", word_of(node), options_.precision);
      if (choice > 1) job_.quantised = choice == 2 ? ElementType::kI8 : ElementType::kF8;
    });
    if (options_.precision == "int8" || options_.precision == "fp8")
      job_.quantised = options_.precision == "int8" ? ElementType::kI8 : ElementType::kF8;
  }

  void read_training() {
    require(options_.precision != "int8" && options_.precision != "fp8",
            "--precision {} is for serving; training takes bf16, mixed or fp32",
            options_.precision);
    require(!job_.model.has_dropout,
            "{}: training with 'attention_dropout' is not supported; set it to 0",
            config_file_.string());
    job_.recomputes = flag("recompute", job_.model.recomputes);
    with("optimizer", [&](const YAML::Node& node) {
      if (node.IsScalar()) return static_cast<void>(choice_of(node, {"adamw"}));
      require(node.IsMap(), "write it as in {{learning_rate: 1e-4}}");
      const YamlFields fields =
          fields_of(node, {"name", "learning_rate", "beta1", "beta2", "epsilon", "weight_decay"});
      if (fields.contains("name")) choice_of(fields.at("name"), {"adamw"});
      const llm::AdamW usual;
      job_.optimizer = {real_of(fields, "learning_rate", usual.learning_rate, 1e6),
                        real_of(fields, "beta1", usual.beta1, 1),
                        real_of(fields, "beta2", usual.beta2, 1),
                        real_of(fields, "epsilon", usual.epsilon, 1),
                        real_of(fields, "weight_decay", usual.weight_decay, 1e6)};
      for (const char* key : {"learning_rate", "epsilon"}) {
        const double value = real_of(fields, key, 0, 1e6);
        require(value == 0 || std::isnormal(static_cast<float>(value)),
                "{}: float32 cannot hold {}", key, value);
      }
      require(job_.optimizer.learning_rate * job_.optimizer.weight_decay < 1,
              "learning_rate times weight_decay must be below 1");
    });
  }

  const WorkloadOptions& options_;
  std::string file_;
  YAML::Node root_;
  YamlFields fields_;
  std::filesystem::path config_file_;
  bool has_seeded_weights_ = false;
  std::optional<std::int64_t> padding_id_;
  LlmFile result_;
  llm::Job& job_ = result_.job;
};

}  // namespace

std::vector<std::string> optional_llm_fields() {
  return {"phase",     "generate", "weights",        "steps",
          "recompute", "fsdp",     "seeded_weights", "generation_config"};
}

LlmFile read_llm_file(const WorkloadOptions& options) { return LlmFileReader(options).read(); }

}  // namespace tvp
