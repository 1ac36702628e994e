#include "tools/workload/llm_file.h"

#include "software/embedding/embedding_job.h"
#include "support/input_error.h"
#include "support/text.h"
#include "tools/workload/job_file.h"
#include "tools/workload/npy.h"

namespace tvp {
namespace {

constexpr std::int64_t kMostPromptTokens = std::int64_t{1} << 26,
                       kLongestSequence = std::int64_t{1} << 20, kMostLlmSteps = 65536;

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
    with("model", [&](const YAML::Node& node) { read_model(path_in(node)); });
    with("prompt", [&](const YAML::Node& node) { read_prompt(node); });
    with("fsdp", [&](const YAML::Node&) { result_.shards_weights = flag_in(fields_, "fsdp"); });
    with(job_.trains ? "steps" : "generate", [&](const YAML::Node& node) {
      job_.steps = count_in(node, "the count", 1, kMostLlmSteps);
    });
    job_.trains ? read_training() : read_serving();
    // One file may serve both phases, as in a sweep.
    for (const std::string& key :
         split(job_.trains ? "generate weights" : "steps recompute optimizer", ' ')) {
      if (fields_.contains(key))
        result_.notes.push_back(
            fmt::format("'{}' has no effect in phase {}", key, job_.trains ? "train" : "serve"));
    }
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

  void read_model(const std::filesystem::path& path) {
    const bool is_config = path.extension() == ".json";
    job_.model = llm::read_model_config(is_config ? path : path / "config.json");
    if (!is_config || path.filename() == "config.json")
      job_.checkpoint =
          llm::Checkpoint(is_config ? std::filesystem::path(path).replace_filename(".") : path);
    if (job_.model.is_tied && job_.checkpoint.has_own_head()) {
      job_.model.is_tied = false;
      result_.notes.emplace_back(
          "lm_head.weight differs from the embedding table, so the two are not tied");
    }
    if (job_.checkpoint.is_empty())
      result_.notes.push_back(fmt::format(
          "the model has no safetensors file, so its weights are seeded (seed {})", job_.seed));
  }

  void read_prompt(const YAML::Node& node) {
    const auto check_size = [](const Shape& shape) {
      require(element_count(shape) > 0 && element_count(shape) <= kMostPromptTokens &&
                  shape[1] <= kLongestSequence,
              "it has shape {}, and may have 1 to {} tokens, and {} in a sequence",
              to_string(shape), kMostPromptTokens, kLongestSequence);
    };
    Tensor ids;
    if (node.IsMap()) {
      const YamlFields sizes = fields_of(node, {"batch", "length"});
      const Shape shape = {
          sizes.contains("batch") ? count_of(sizes, "batch", 1, kMostPromptTokens) : 1,
          count_of(sizes, "length", 1, kLongestSequence)};
      check_size(shape);
      ids =
          make_tensor(seeded_ids(element_count(shape), job_.model.vocabulary, 0, job_.seed), shape);
    } else {
      require(node.IsScalar(), "it is the path of a .npy file of ids, or {{batch: B, length: L}}");
      ids = read_tensor_file(path_in(node));
      if (ids.shape.size() < 2) ids.shape = {1, element_count(ids.shape)};
      require(ids.shape.size() == 2, "it has shape {}, and must be [batch, length]",
              to_string(ids.shape));
      check_size(ids.shape);
      ids = as_declared(ids, ElementType::kI64, "prompt");
    }
    const Shape all = ids.integers();
    const auto bad = std::ranges::find_if(
        all, [&](std::int64_t id) { return id < 0 || id >= job_.model.vocabulary; });
    if (bad != all.end())
      throw InputError("id {} at [{}, {}] is outside the vocabulary of {}", *bad,
                       (bad - all.begin()) / ids.shape[1], (bad - all.begin()) % ids.shape[1],
                       job_.model.vocabulary);
    require(!job_.trains || ids.shape[1] > 1, "training needs sequences of at least 2 tokens");
    job_.prompt = ids.converted(ElementType::kI32);
  }

  void read_serving() {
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
    with("recompute", [&](const YAML::Node&) { job_.recomputes = flag_in(fields_, "recompute"); });
    with("optimizer", [&](const YAML::Node& node) {
      if (node.IsScalar()) return static_cast<void>(choice_of(node, {"adamw"}));
      const YamlFields fields =
          fields_of(node, {"name", "learning_rate", "beta1", "beta2", "epsilon", "weight_decay"});
      if (fields.contains("name")) choice_of(fields.at("name"), {"adamw"});
      const llm::AdamW usual;
      job_.optimizer = {real_of(fields, "learning_rate", usual.learning_rate, 1e6),
                        real_of(fields, "beta1", usual.beta1, 1),
                        real_of(fields, "beta2", usual.beta2, 1),
                        real_of(fields, "epsilon", usual.epsilon, 1),
                        real_of(fields, "weight_decay", usual.weight_decay, 1e6)};
      require(job_.optimizer.learning_rate * job_.optimizer.weight_decay < 1,
              "learning_rate times weight_decay must be below 1");
    });
  }

  const WorkloadOptions& options_;
  std::string file_;
  YAML::Node root_;
  YamlFields fields_;
  LlmFile result_;
  llm::Job& job_ = result_.job;
};

}  // namespace

std::vector<std::string> optional_llm_fields() {
  return {"phase", "generate", "weights", "steps", "recompute", "fsdp"};
}

LlmFile read_llm_file(const WorkloadOptions& options) { return LlmFileReader(options).read(); }

}  // namespace tvp
