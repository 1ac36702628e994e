#include "compiler/frontends/onnx/operators.h"
#include "compiler/ir/tensor/layers.h"
#include "support/input_error.h"

namespace tvp::onnx {
namespace {

struct Standardised {
  Value y, mean, variance, inverse_deviation;
};

Standardised standardise(const Value& x, const Axes& axes, double epsilon) {
  const Value centre = mean(x, axes);
  const Value deviation = x - centre;
  const Value variance = mean(deviation * deviation, axes);
  const Value inverse = 1 / sqrt(variance + epsilon);
  return {deviation * inverse, centre, variance, inverse};
}

// Statistics are float32 or wider in any case, so only a stash_type of float64 changes anything.
Value stashed(const Call& call) {
  const bool is_double = call.has("stash_type") && call.type("stash_type") == ElementType::kF64;
  return is_double ? cast(call[0], ElementType::kF64) : call[0];
}

double epsilon_of(const Call& call) { return call.real("epsilon", 1e-5); }

// Parameters may be of another float type than x, and line up with its axes from the second on.
Value per_channel(const Value& parameter, const Value& x) {
  require(parameter.rank() < x.rank(), "a parameter has too many axes");
  const Value aligned =
      regroup(parameter, parameter.rank(), 0, Shape(x.rank() - 1 - parameter.rank(), 1));
  static_cast<void>(aligned.view.broadcast(x.shape()));  // it may not make x larger
  return cast_for(aligned, x);
}

void batch_normalisation(Call& call) {
  const Value x = call[0].rank() == 1 ? unsqueeze(call[0], 1) : call.ranked(0, 2);
  const Value scale = per_channel(call[1], x);
  const Value bias = per_channel(call[2], x);
  if (call.opset() < 7 ? call.flag("is_test") : !call.flag("training_mode")) {
    const Value factor = scale / sqrt(per_channel(kept_wide(call[4]), x) + epsilon_of(call));
    return call.give(
        reshape((x - per_channel(kept_wide(call[3]), x)) * factor + bias, call[0].shape()));
  }
  const Axes spatial = call.flag("spatial", true) ? axes_from(2, x.rank()) : Axes();
  const Standardised batch = standardise(x, joined({0}, spatial), epsilon_of(call));
  const double momentum = call.real("momentum", 0.9);
  const auto running = [&](const Value& old, const Value& seen) {
    return kept_wide(old) * momentum + cast_for(reshape(seen, old.shape()), old) * (1 - momentum);
  };
  call.give(reshape(batch.y * scale + bias, call[0].shape()));
  call.give_as(call[3].type(), running(call[3], batch.mean), 1);
  call.give_as(call[4].type(), running(call[4], batch.variance), 2);
}

void instance_normalisation(Call& call) {
  const Value& x = call.ranked(0, 2);
  call.give(standardise(x, axes_from(2, x.rank()), epsilon_of(call)).y * per_channel(call[1], x) +
            per_channel(call[2], x));
}

void group_normalisation(Call& call) {
  const Value& x = call.ranked(0, 2);
  const std::int64_t groups = bounded(call.integer("num_groups"), "num_groups", 1);
  require(x.size(1) % groups == 0, "{} channels do not divide into {} groups", x.size(1), groups);
  const Value grouped = regroup(stashed(call), 1, 1, {groups, x.size(1) / groups});
  // Opset 18 has a parameter for each group; 21, for each channel.
  const auto parameter = [&](const Value& values) {
    return per_channel(reshape(values, {groups, values.elements() / groups}), grouped);
  };
  const Value y = standardise(grouped, axes_from(2, grouped.rank()), epsilon_of(call)).y;
  call.give(reshape(y * parameter(call[1]) + parameter(call[2]), x.shape()));
}

Axes trailing_axes(const Call& call) {
  return axes_from(axis_in(call.integer("axis", -1), call[0].rank()), call[0].rank());
}

Value spread_over(const Value& parameter, const Value& x) {
  return broadcast_to(cast_for(parameter, x), x.shape());
}

void layer_normalisation(Call& call) {
  const Standardised rows = standardise(stashed(call), trailing_axes(call), epsilon_of(call));
  const Value scaled = rows.y * spread_over(call[1], rows.y);
  call.give(call.has(2) ? scaled + spread_over(call[2], scaled) : scaled);
  const ElementType stash = call.has("stash_type") ? call.type("stash_type") : ElementType::kF32;
  call.give_as(stash, rows.mean, 1);
  call.give_as(stash, rows.inverse_deviation, 2);
}

void rms_normalisation(Call& call) {
  const Value x = stashed(call);
  const Value y = x * (1 / sqrt(mean(x * x, trailing_axes(call)) + epsilon_of(call)));
  call.give_as(call[1].type(), y * spread_over(call[1], y));
}

void lp_normalisation(Call& call) {
  const Value& x = call[0];
  const Axes axis = {axis_in(call.integer("axis", -1), x.rank())};
  const std::int64_t p = call.integer("p", 2);
  require(p == 1 || p == 2, "p must be 1 or 2");
  const Value norm =
      p == 1 ? reduce(VectorOp::kAdd, abs(x), axis) : sqrt(reduce(VectorOp::kAdd, x * x, axis));
  call.give(select(equal(norm, 0), scalar_like(x, 0), x / norm));
}

void mean_variance_normalisation(Call& call) {
  const Value& x = call[0];
  const Standardised parts =
      standardise(x, axes_in(call.integers("axes", Shape{0, 2, 3}), x.rank()), 0);
  call.give((x - parts.mean) / (sqrt(parts.variance) + 1e-9));
}

void local_response_normalisation(Call& call) {
  const int last = call.ranked(0, 2).rank() - 1;
  const Value x = move_axis(call[0], 1, last);
  const std::int64_t size = bounded(call.integer("size"), "size", 1);
  const Value neighbours =
      unfold(x * x, {{.kernel = size, .pad_before = (size - 1) / 2, .positions = x.size(last)}}, 0);
  const Value energy = reshape(reduce(VectorOp::kAdd, neighbours, {last + 1}), x.shape());
  const Value base =
      energy * (call.real("alpha", 1e-4) / static_cast<double>(size)) + call.real("bias", 1);
  call.give(
      move_axis(x / map(VectorOp::kPow, {base, scalar_like(x, call.real("beta", 0.75))}), last, 1));
}

}  // namespace

std::vector<Operator> normalisation_operators() {
  return {
      {"BatchNormalization", "epsilon momentum training_mode spatial is_test", batch_normalisation},
      {"GroupNormalization", "epsilon num_groups stash_type", group_normalisation},
      {"InstanceNormalization", "epsilon", instance_normalisation},
      {"LayerNormalization", "axis epsilon stash_type", layer_normalisation},
      {"LpNormalization", "axis p", lp_normalisation},
      {"LRN", "alpha beta bias size", local_response_normalisation},
      {"MeanVarianceNormalization", "axes", mean_variance_normalisation},
      {"RMSNormalization", "axis epsilon stash_type", rms_normalisation},
  };
}

}  // namespace tvp::onnx
