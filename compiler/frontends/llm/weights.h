#pragma once

#include "compiler/frontends/llm/llm_job.h"
#include "compiler/frontends/llm/residents.h"
#include "compiler/frontends/llm/weight_specs.h"

namespace tvp::llm {

struct Parameter {
  WeightSpec spec;
  Value values = {};
  std::optional<Value> scales = std::nullopt;  // of each row, if it is quantised
};

// Vectors, and matrices that do not divide, stay whole in each chip of a data group.
Sharing::Blocks blocks_of(const WeightSpec& spec, const Split& split);
// Vectors are fp32, and matrices `type` unless the job quantises them.
ElementType stored_type_of(const WeightSpec& spec, const Job& job, ElementType type);

// Gives a step's graph its weights, and the tensors that are shared out like them.
class Weights {
 public:
  // Matrices are stored as `type`, unless they are quantised.
  Weights(const Job& job, const Split& split, ElementType type, Residents& residents, Graph& graph)
      : job_(job),
        split_(split),
        type_(type),
        residents_(residents),
        graph_(graph),
        specs_(weight_specs(job.model, split.tensor)) {}

  bool has(const std::string& name) const { return specs_.contains(name); }
  const Parameter& parameter(const std::string& name);
  const std::map<std::string, Parameter>& parameters() const { return parameters_; }

  // In fp32: the weight itself, and zeros of its shape.
  Value master_copy(const Parameter& parameter);
  Value companion(const Parameter& parameter, const std::string& suffix, Residents::Use use,
                  bool is_output);

 private:
  Residents::Resident shaped_like(const Parameter& parameter, const std::string& suffix,
                                  ElementType stored) const;
  Residents::Resident loaded(const Parameter& parameter, const std::string& suffix,
                             ElementType stored) const;
  Value add_scales(const Parameter& parameter, ElementType stored);

  const Job& job_;
  const Split& split_;
  ElementType type_;
  Residents& residents_;
  Graph& graph_;
  WeightSpecs specs_;
  std::map<std::string, Parameter> parameters_;
};

}  // namespace tvp::llm
