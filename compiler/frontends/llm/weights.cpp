#include "compiler/frontends/llm/weights.h"

#include <algorithm>
#include <cmath>
#include <random>

#include "compiler/data/seeded_bytes.h"
#include "compiler/ir/tensor/ops.h"
#include "models/numerics/lanes.h"
#include "support/input_error.h"

namespace tvp::llm {
namespace {

using enum ElementType;

bool is_quantised(ElementType stored) { return size_of(stored) == 1; }

float largest_of(ElementType quantised) { return quantised == kI8 ? 127 : 448; }

// Such that a product keeps the variance of its input.
float spread_of(const WeightSpec& spec) {
  return std::sqrt(3 / static_cast<float>(spec.shape.back()));
}

std::uint64_t seed_of(const std::string& name, std::uint64_t seed) {
  std::seed_seq letters(name.begin(), name.end());
  return std::mt19937_64(std::mt19937_64(letters)() + seed)();
}

// Calls visit(row's number, its values, its scale), where the scale brings the largest value to the
// type's.
template <class Visit>
void for_each_row(const Tensor& matrix, ElementType quantised, Visit visit) {
  std::vector<float> row(matrix.shape[1]);
  const std::int64_t bytes = size_of(matrix.type);
  for (std::int64_t i = 0; i < matrix.shape[0]; ++i) {
    load_lanes(matrix.type, matrix.bytes.data() + i * std::ssize(row) * bytes, bytes, row.data(),
               row.size());
    float largest = 1e-20F;
    for (const float value : row) largest = std::max(largest, std::fabs(value));
    require(std::ranges::all_of(row, [](float value) { return std::isfinite(value); }),
            "row {} has an infinity or a NaN, so it cannot be quantised", i);
    visit(i, row, largest / largest_of(quantised));
  }
}

Tensor quantise(const Tensor& matrix, ElementType stored) {
  Buffer bytes(element_count(matrix.shape));
  for_each_row(matrix, stored, [&](std::int64_t i, std::vector<float>& row, float scale) {
    for (float& value : row) value = stored == kI8 ? std::nearbyint(value / scale) : value / scale;
    convert_elements(kF32, reinterpret_cast<const std::byte*>(row.data()), stored,
                     bytes.data() + i * row.size(), row.size());
  });
  return {stored, matrix.shape, SharedBytes::adopt(std::move(bytes))};
}

Tensor scales_of(const Tensor& matrix, ElementType stored) {
  std::vector<float> scales;
  for_each_row(matrix, stored, [&](std::int64_t, const std::vector<float>&, float scale) {
    scales.push_back(scale);
  });
  return {kF32, {matrix.shape[0]}, SharedBytes::adopt(std::move(scales))};
}

}  // namespace

Sharing::Blocks blocks_of(const WeightSpec& spec, const Split& split) {
  const std::int64_t parts = split.data * (spec.split_axis == 0 ? split.tensor : 1);
  const bool is_sharded =
      split.shards_weights && spec.shape.size() == 2 && spec.shape[0] % parts == 0;
  return split.blocks(spec.shape, is_sharded, spec.split_axis);
}

ElementType stored_type_of(const WeightSpec& spec, const Job& job, ElementType type) {
  if (spec.shape.size() == 1) return kF32;
  return spec.is_table ? type : job.quantised.value_or(type);
}

Residents::Resident Weights::shaped_like(const Parameter& parameter, const std::string& suffix,
                                         ElementType stored) const {
  return {{.name = parameter.spec.name + suffix,
           .shape = parameter.spec.shape,
           .stored = stored,
           .blocks = blocks_of(parameter.spec, split_)}};
}

Residents::Resident Weights::loaded(const Parameter& parameter, const std::string& suffix,
                                    ElementType stored) const {
  const WeightSpec& spec = parameter.spec;
  Residents::Resident resident = shaped_like(parameter, suffix, stored);
  resident.use = suffix.empty() ? Residents::Use::kWeights : Residents::Use::kOptimizer;
  resident.is_output = stored == kF32 && job_.dumped.contains("weights");
  if (job_.checkpoint.is_empty()) {
    const bool is_gain = spec.name.ends_with("norm.weight");
    resident.tensor.generated =
        SeededBytes(stored, element_count(spec.shape) / spec.shape.back(), spec.shape.back(),
                    seed_of(spec.name, job_.seed), is_gain ? 1 : 0,
                    is_quantised(stored) ? largest_of(stored) : spread_of(spec));
  } else {
    resident.contents = [stored, given = job_.checkpoint.weight(spec.name, spec.shape)] {
      return is_quantised(stored) ? quantise(given, stored) : given;
    };
  }
  return resident;
}

Value Weights::add_scales(const Parameter& parameter, ElementType stored) {
  const WeightSpec& spec = parameter.spec;
  Residents::Resident resident =
      shaped_like({{spec.name, {spec.shape[0]}, spec.split_axis == 0 ? 0 : -1}}, ".scales", kF32);
  resident.use = Residents::Use::kWeights;
  if (job_.checkpoint.is_empty()) {
    resident.tensor.generated =
        SeededBytes(kF32, 1, spec.shape[0], 0, spread_of(spec) / largest_of(stored), 0);
  } else {
    resident.contents =
        std::bind_front(scales_of, job_.checkpoint.weight(spec.name, spec.shape), stored);
  }
  return residents_.input(graph_, std::move(resident));
}

const Parameter& Weights::parameter(const std::string& name) {
  if (const auto known = parameters_.find(name); known != parameters_.end()) return known->second;
  const WeightSpec& spec = specs_.at(name);
  Parameter parameter = {spec};
  const ElementType stored = stored_type_of(spec, job_, type_);
  parameter.values = residents_.input(graph_, loaded(parameter, "", stored));
  if (is_quantised(stored)) parameter.scales = add_scales(parameter, stored);
  return parameters_.emplace(spec.name, std::move(parameter)).first->second;
}

Value Weights::master_copy(const Parameter& parameter) {
  return parameter.values.node->storage.type == kF32
             ? parameter.values
             : residents_.input(graph_, loaded(parameter, ".master", kF32));
}

Value Weights::companion(const Parameter& parameter, const std::string& suffix, Residents::Use use,
                         bool is_output) {
  Residents::Resident resident = shaped_like(parameter, suffix, kF32);
  resident.use = use;
  resident.is_output = is_output;
  if (use == Residents::Use::kOptimizer)
    resident.tensor.generated =
        SeededBytes(kF32, element_count(parameter.spec.shape) / parameter.spec.shape.back(),
                    parameter.spec.shape.back(), 0, 0, 0);
  return residents_.input(graph_, std::move(resident));
}

}  // namespace tvp::llm
