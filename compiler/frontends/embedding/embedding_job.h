#pragma once

#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "compiler/data/deferred_tensor.h"
#include "compiler/data/seeded_bytes.h"
#include "models/isa/commands.h"

namespace tvp {

// float32 rows: given, or made on touch.
struct Matrix {
  std::int64_t rows = 0, width = 0;
  std::optional<DeferredTensor> given = std::nullopt;
  std::optional<std::uint64_t> seed = std::nullopt;  // without one, it holds `fill`
  float fill = 0;

  SeededBytes generated(ElementType stored) const;
};

struct EmbeddingUpdate {
  Matrix gradient;
  isa::Optimizer optimizer = isa::Optimizer::kSgd;
  double learning_rate = 0, epsilon = 0, beta1 = 0.9, beta2 = 0.999;
  std::int64_t step = 1;
  std::vector<Matrix> states = {};

  // The learning rate, with Adam's corrections for this step.
  double step_size() const {
    if (optimizer != isa::Optimizer::kAdam) return learning_rate;
    const auto steps = static_cast<double>(step);
    return learning_rate * (std::sqrt(1 - std::pow(beta2, steps)) / (1 - std::pow(beta1, steps)));
  }
};

// One table and its bags, whose sizes are checked against each other. Reading a list's values
// checks those, and throws InputError.
struct EmbeddingTable {
  std::string name;  // empty in a job of one table
  Matrix table;
  DeferredTensor ids;                    // int32 or int64, as a vector
  DeferredTensor offsets;                // the same; where each bag starts
  std::optional<std::int64_t> bag_size;  // if all but the last have the same
  std::optional<DeferredTensor> weights;
  isa::Combiner combiner = isa::Combiner::kSum;
  std::optional<EmbeddingUpdate> update;

  std::string name_of(const std::string& tensor) const {
    return name.empty() ? tensor : name + "." + tensor;
  }
  std::int64_t id_count() const { return ids.shape()[0]; }
  std::int64_t bag_count() const { return offsets.shape()[0]; }
};

inline std::vector<std::string> state_names(isa::Optimizer optimizer) {
  if (optimizer == isa::Optimizer::kAdam) return {"exp_avg", "exp_avg_sq"};
  return std::vector<std::string>(isa::state_count(optimizer), "accumulator");
}

// Ids below `rows`. With an exponent s above 0, the k-th most frequent has a share in proportion to
// 1 / k^s, and the frequent ones lie all over the table.
std::vector<std::int64_t> seeded_ids(std::int64_t count, std::int64_t rows, double exponent,
                                     std::uint64_t seed);

}  // namespace tvp
