#include "runtime/files/embedding_file.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <random>
#include <set>

#include "compiler/program/program_inputs.h"
#include "platforms/yaml_file.h"
#include "runtime/files/job_file.h"
#include "runtime/files/npy.h"
#include "support/arithmetic.h"
#include "support/input_error.h"

namespace tvp {
namespace {

using enum ElementType;

constexpr std::int64_t kMostRows = std::numeric_limits<std::uint32_t>::max();
constexpr std::int64_t kMostIds = std::int64_t{1} << 28;
constexpr std::int64_t kWidest = 1 << 20;
constexpr std::size_t kMostTables = 1024;
const std::vector<std::string> kTableKeys = {
    "name", "table", "ids", "offsets", "bag_size", "weights", "combiner", "gradient", "optimizer"};

// By file and key, so that tables that share an array read it once.
using ReadFiles = std::map<std::pair<std::filesystem::path, std::string>, Tensor>;
using ValueCheck = std::function<void(const Tensor&)>;

void check_ids(const Tensor& list, ElementType given_type, std::int64_t rows) {
  const std::vector<std::int64_t> ids = list.integers();
  const auto bad = std::ranges::find_if(ids, [&](std::int64_t id) { return id < 0 || id >= rows; });
  if (bad == ids.end()) return;
  throw InputError(
      "id {} at position {} is outside the table, which has {} rows",
      given_type == kU64 ? std::to_string(static_cast<std::uint64_t>(*bad)) : std::to_string(*bad),
      bad - ids.begin(), rows);
}

void check_offsets(const Tensor& list, std::int64_t id_count) {
  const std::vector<std::int64_t> offsets = list.integers();
  for (std::size_t i = 0; i < offsets.size(); ++i) {
    require(i > 0 || offsets[i] == 0, "the first bag must start at 0, not at {}", offsets[i]);
    if (i > 0)
      require(offsets[i] >= offsets[i - 1],
              "offset {} at position {} falls below the one before it, {}", offsets[i], i,
              offsets[i - 1]);
    require(offsets[i] <= id_count, "offset {} at position {} overruns the {} ids", offsets[i], i,
            id_count);
  }
}

// The optimiser takes their roots.
void check_sums_of_squares(const Tensor& floats) {
  for (std::size_t at = 0; at < floats.bytes.size(); at += sizeof(float)) {
    const auto value = load_unaligned<float>(floats.bytes.data() + at);
    if (value < 0)
      throw InputError("{} at position {} is negative, and it holds squares", value,
                       at / sizeof(float));
  }
}

// Checks what the job file and the arrays' headers say. The arrays' values are left for later.
class TableReader {
 public:
  TableReader(const std::filesystem::path& path, YamlFields fields, std::string place,
              std::uint64_t seed, ReadFiles& files)
      : path_(path),
        fields_(std::move(fields)),
        place_(std::move(place)),
        seeds_(seed),
        files_(files) {}

  EmbeddingTable read(const std::string& name) {
    job_.name = name;
    // Each seed is drawn whether it is used or not, so that one key does not change another's data.
    const std::uint64_t table_seed = seeds_();
    const std::uint64_t ids_seed = seeds_();
    const std::uint64_t gradient_seed = seeds_();
    with("table", [&](const YAML::Node& node) { read_table(node, table_seed); });
    with("ids", [&](const YAML::Node& node) { read_ids(node, ids_seed); });
    require(!has("offsets") || !has("bag_size"), "{}: give offsets or bag_size, not both", place_);
    if (has("bag_size")) {
      with("bag_size", [&](const YAML::Node&) { read_bag_size(); });
    } else if (ids_shape_.size() == 2 && !has("offsets")) {
      make_even_bags(ids_shape_[0], ids_shape_[1]);
    } else {
      require(has("offsets"),
              "{}: 'offsets' is missing; give that, bag_size, or ids of shape [bags, size]",
              place_);
      with("offsets", [&](const YAML::Node& node) { read_offsets(node); });
    }
    if (has("weights")) with("weights", [&](const YAML::Node& node) { read_weights(node); });
    if (has("combiner"))
      with("combiner", [&](const YAML::Node& node) {
        job_.combiner = static_cast<isa::Combiner>(choice_of(node, {"sum", "mean", "sqrtn"}));
      });
    if (has("gradient") || has("optimizer")) {
      with("gradient", [&](const YAML::Node& node) { read_gradient(node, gradient_seed); });
      with("optimizer", [&](const YAML::Node& node) { read_optimizer(node); });
    }
    return std::move(job_);
  }

 private:
  bool has(const std::string& key) const {
    return fields_.contains(key) && !fields_.at(key).IsNull();
  }

  void with(const std::string& key, const std::function<void(const YAML::Node&)>& read) const {
    require(has(key), "{}: '{}' is missing", place_, key);
    const YAML::Node& node = fields_.at(key);
    in_context(fmt::format("{}: {}", place_of(path_.string(), node), key), [&] { read(node); });
  }

  // Calls use(tensor), with the file's name in any message.
  void with_file(const std::string& key, const YAML::Node& node,
                 const std::function<void(const Tensor&)>& use) const {
    require(node.IsScalar(), "it takes the name of a .npy file");
    const std::pair array(path_beside(path_, node.Scalar()), key);
    if (!files_.contains(array)) files_.emplace(array, read_tensor_file(array.first, key));
    in_context(node.Scalar(), [&] { use(files_.at(array)); });
  }

  // The file that `node` names under `key`, as a vector that `check` will see first.
  DeferredTensor indices_from(const Tensor& tensor, const std::string& key, const YAML::Node& node,
                              const ValueCheck& check) const {
    const std::int64_t count = element_count(tensor.shape);
    // An empty array's type says nothing: NumPy makes it float64.
    require(count == 0 || info(tensor.type).kind == 'i' || info(tensor.type).kind == 'u',
            "it holds {}, and must hold integers", name_of(tensor.type));
    require(count <= kMostIds, "it may hold at most {} numbers", kMostIds);
    const ElementType type = tensor.type == kI32 ? kI32 : kI64;
    return {type, {count}, [=, place = job_.name_of(key) + ": " + node.Scalar()] {
              Tensor list = Tensor{tensor.type, {count}, tensor.bytes}.converted(type);
              in_context(place, [&] { check(list); });
              return list;
            }};
  }

  DeferredTensor floats_from(const Tensor& tensor, const std::string& key,
                             const YAML::Node& node) const {
    require(is_float(tensor.type), "it holds {}, and must hold floats", name_of(tensor.type));
    const bool holds_squares = key == "accumulator" || key == "exp_avg_sq";
    return {kF32, tensor.shape, [=, name = job_.name_of(key), file = node.Scalar()] {
              return in_context(name + ": " + file, [&] {
                Tensor floats = as_declared(tensor, kF32, name);
                if (holds_squares) check_sums_of_squares(floats);
                return floats;
              });
            }};
  }

  Matrix matrix_of(const std::string& key, const YAML::Node& node, std::int64_t rows) const {
    Matrix matrix = {rows, job_.table.width};
    with_file(key, node, [&](const Tensor& tensor) {
      require(tensor.shape == Shape{rows, matrix.width}, "its shape is {}, and must be {}",
              to_string(tensor.shape), to_string({rows, matrix.width}));
      matrix.given = floats_from(tensor, key, node);
    });
    return matrix;
  }

  void read_table(const YAML::Node& node, std::uint64_t seed) {
    if (node.IsMap()) {
      const YamlFields size = fields_of(node, {"rows", "dim"});
      job_.table = {count_of(size, "rows", 1, kMostRows), count_of(size, "dim", 1, kWidest),
                    std::nullopt, seed};
      return;
    }
    with_file("table", node, [&](const Tensor& tensor) {
      const Shape& shape = tensor.shape;
      require(shape.size() == 2 && shape[0] >= 1 && shape[0] <= kMostRows && shape[1] >= 1 &&
                  shape[1] <= kWidest,
              "its shape is {}, and must be [rows, dim], from [1, 1] to [{}, {}]", to_string(shape),
              kMostRows, kWidest);
      job_.table = {shape[0], shape[1], floats_from(tensor, "table", node)};
    });
  }

  void read_ids(const YAML::Node& node, std::uint64_t seed) {
    const std::int64_t rows = job_.table.rows;
    if (node.IsMap()) {
      const YamlFields how = fields_of(node, {"count", "distribution", "exponent"});
      const bool is_zipf = how.contains("distribution")
                               ? choice_of(how.at("distribution"), {"uniform", "zipf"}) == 1
                               : how.contains("exponent");
      require(is_zipf || !how.contains("exponent"), "uniform ids have no exponent");
      ids_shape_ = {count_of(how, "count", 0, kMostIds)};
      const double exponent = is_zipf ? real_of(how, "exponent", 1.05, 10) : 0;
      job_.ids = {kI64, ids_shape_, [=, count = ids_shape_[0]] {
                    return make_tensor(seeded_ids(count, rows, exponent, seed), {count});
                  }};
      return;
    }
    with_file("ids", node, [&](const Tensor& tensor) {
      ids_shape_ = tensor.shape;
      require(ids_shape_.size() == 1 ||
                  (ids_shape_.size() == 2 && !has("offsets") && ids_shape_[0] <= kMostIds),
              "its shape is {}, and must be [ids], or [bags, size] without offsets",
              to_string(ids_shape_));
      job_.ids = indices_from(tensor, "ids", node, [type = tensor.type, rows](const Tensor& list) {
        check_ids(list, type, rows);
      });
    });
  }

  void make_even_bags(std::int64_t bags, std::int64_t size) {
    job_.bag_size = size;
    job_.offsets = {kI64, {bags}, [bags, size] {
                      std::vector<std::int64_t> offsets(bags);
                      for (std::int64_t bag = 0; bag < bags; ++bag) offsets[bag] = bag * size;
                      return make_tensor(std::move(offsets), {bags});
                    }};
  }

  void read_bag_size() {
    const std::int64_t size = count_of(fields_, "bag_size", 1, kMostIds);
    // A single row or column is a plain list.
    require(ids_shape_.size() == 1 || ids_shape_[1] == size || std::ranges::min(ids_shape_) <= 1,
            "it is {}, but the ids' shape of {} makes bags of {}", size, to_string(ids_shape_),
            ids_shape_.back());
    make_even_bags(ceil_div(job_.id_count(), size), size);
  }

  void read_offsets(const YAML::Node& node) {
    with_file("offsets", node, [&](const Tensor& tensor) {
      require(tensor.shape.size() == 1, "its shape is {}, and must be [bags]",
              to_string(tensor.shape));
      const std::int64_t count = job_.id_count();
      job_.offsets = indices_from(tensor, "offsets", node,
                                  [count](const Tensor& list) { check_offsets(list, count); });
      require(job_.bag_count() > 0 || count == 0, "it has no bag for the {} ids", count);
    });
  }

  void read_weights(const YAML::Node& node) {
    with_file("weights", node, [&](const Tensor& tensor) {
      require(tensor.shape == ids_shape_, "its shape is {}, and that of the ids is {}",
              to_string(tensor.shape), to_string(ids_shape_));
      job_.weights = floats_from({tensor.type, {job_.id_count()}, tensor.bytes}, "weights", node);
    });
  }

  void read_gradient(const YAML::Node& node, std::uint64_t seed) {
    job_.update = {word_of(node) == "seeded"
                       ? Matrix{job_.bag_count(), job_.table.width, std::nullopt, seed}
                       : matrix_of("gradient", node, job_.bag_count())};
  }

  // The defaults are PyTorch's.
  void read_optimizer(const YAML::Node& node) {
    constexpr double kLargest = 1e30;
    require(node.IsMap(), "write it as in {{name: sgd, learning_rate: 0.1}}");
    const YamlFields fields = fields_of(node, {"name", "learning_rate", "epsilon", "beta1", "beta2",
                                               "step", "accumulator", "exp_avg", "exp_avg_sq"});
    require(fields.contains("name") && fields.contains("learning_rate"),
            "it needs a name and a learning_rate");
    EmbeddingUpdate& update = *job_.update;
    update.optimizer =
        static_cast<isa::Optimizer>(choice_of(fields.at("name"), {"sgd", "adagrad", "adam"}));
    const bool is_adam = update.optimizer == isa::Optimizer::kAdam;
    const std::vector<std::string> states = state_names(update.optimizer);
    for (const auto& [key, value] : fields) {
      const bool is_used =
          key == "name" || key == "learning_rate" || std::ranges::count(states, key) > 0 ||
          (key == "epsilon" && !states.empty()) || (is_adam && key != "accumulator");
      require(is_used, "{} has no {}", word_of(fields.at("name")), key);
    }
    update.learning_rate = real_of(fields, "learning_rate", 0, kLargest);
    update.epsilon = real_of(fields, "epsilon", is_adam ? 1e-8 : 1e-10, kLargest);
    update.beta1 = real_of(fields, "beta1", update.beta1, 1);
    update.beta2 = real_of(fields, "beta2", update.beta2, 1);
    if (fields.contains("step")) update.step = count_of(fields, "step", 1, std::int64_t{1} << 40);
    for (const auto& [name, value] :
         {std::pair{"learning_rate", update.step_size()}, {"epsilon", update.epsilon}})
      require(value == 0 || std::isnormal(static_cast<float>(value)),
              "{}: it comes to {}, which float32 cannot hold", name, value);
    for (const std::string& name : states) {
      const std::string given = fields.contains(name) ? word_of(fields.at(name)) : "";
      const bool is_file = given.ends_with(".npy") || given.ends_with(".npz");
      update.states.push_back(
          is_file ? matrix_of(name, fields.at(name), job_.table.rows)
                  : Matrix{.rows = job_.table.rows,
                           .width = job_.table.width,
                           .fill = static_cast<float>(real_of(fields, name, 0, kLargest))});
    }
  }

  const std::filesystem::path& path_;
  YamlFields fields_;
  std::string place_;
  std::mt19937_64 seeds_;
  ReadFiles& files_;
  EmbeddingTable job_;
  Shape ids_shape_;
};

}  // namespace

std::vector<EmbeddingTable> read_embedding_file(
    const std::filesystem::path& path, std::uint64_t seed,
    const std::map<std::string, std::string>& overrides) {
  const std::string file = path.string();
  const YAML::Node root = read_job_root(path, overrides);
  require(job_kind(path, root) != "llm", "{}: a language model's job is for 'run' and 'sweep'",
          file);
  require(job_kind(path, root) == "embedding",
          "{}: a kernel runs on a GPU; choose one, as with -p gpu-v100", file);
  std::vector<std::string> keys = {"format", "kind", "tables"};
  keys.insert(keys.end(), kTableKeys.begin() + 1, kTableKeys.end());
  const YamlFields top = in_context(file, [&] { return fields_of(root, keys); });
  in_context(file, [&] { check_format(top); });
  std::mt19937_64 seeds(seed);
  ReadFiles files;
  if (!top.contains("tables")) return {TableReader(path, top, file, seeds(), files).read("")};

  const YAML::Node& list = top.at("tables");
  require(list.IsSequence() && list.size() >= 1 && list.size() <= kMostTables,
          "{}: tables takes a list of 1 to {}", place_of(file, list), kMostTables);
  std::vector<EmbeddingTable> tables;
  std::set<std::string> names;
  for (const YAML::Node& entry : list) {
    const std::string place = place_of(file, entry);
    require(entry.IsMap(), "{}: a table is a list of 'key: value' lines", place);
    YamlFields fields = in_context(place, [&] { return fields_of(entry, kTableKeys); });
    const std::string name = fields.contains("name") ? fields.at("name").Scalar()
                                                     : fmt::format("table{}", tables.size());
    require(!name.empty() && names.insert(name).second, "{}: each table needs a name of its own",
            place);
    const bool has_bags = fields.contains("offsets") || fields.contains("bag_size");
    for (const auto& shared : top) {
      if (!has_bags || (shared.first != "offsets" && shared.first != "bag_size"))
        fields.insert(shared);
    }
    tables.push_back(TableReader(path, fields, place, seeds(), files).read(name));
  }
  return tables;
}

}  // namespace tvp
