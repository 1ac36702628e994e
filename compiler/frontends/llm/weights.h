#pragma once

#include "compiler/frontends/llm/llm_job.h"
#include "compiler/frontends/llm/residents.h"
#include "compiler/frontends/llm/weight_specs.h"

namespace tvp::llm {

// One chip's share of a weight.
struct Parameter {
  WeightSpec spec;
  Shape shape;  // of its tensor rank's part, which the data group may share further
  bool is_sharded = false;
  Sharing::Blocks blocks = {};
  Value values = {};
  std::optional<Value> scales = std::nullopt;  // of each row, if it is quantised

  Shape own_shape(const Split& split) const {
    Shape own = shape;
    own[0] /= is_sharded ? split.data : 1;
    return own;
  }
};

// Without its values. Vectors, and matrices that do not divide, stay whole in each chip of a data
// group.
Parameter shared_out(const WeightSpec& spec, const Split& split);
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
  // The tensor rank's whole part. Each use gathers it anew.
  Value gathered(const Parameter& parameter) const;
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
