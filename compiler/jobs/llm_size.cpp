#include "compiler/jobs/llm_size.h"

#include <algorithm>

#include "compiler/frontends/llm/transformer.h"

namespace tvp::llm {
namespace {

// The sizes that a job may have overflow 64 bits when multiplied, so bytes are counted in doubles.
double as_real(std::int64_t count) { return static_cast<double>(count); }

std::uint64_t whole_bytes(double bytes) {
  return static_cast<std::uint64_t>(std::clamp(bytes, 0.0, 0x1p62));
}

// The activations of one chip that no schedule can avoid holding at the same time.
double least_activation_bytes(const Job& job, const Split& split, ElementType type,
                              bool tiles_attention) {
  const ModelConfig& model = job.model;
  const double tokens = as_real(job.batch() / split.data * job.length());
  const double bytes = as_real(size_of(type)), hidden = as_real(model.hidden),
               wide = as_real(model.intermediate / split.tensor),
               heads = as_real(model.heads / split.tensor),
               key_heads = as_real(model.key_heads / split.tensor),
               head_size = as_real(model.head_size);
  const double scores = tiles_attention ? 0 : 4 * tokens * heads * as_real(job.length());
  if (!job.trains) return std::max(tokens * (hidden + wide) * bytes, scores);

  // The backward pass needs each layer's input, and keeps or computes again the MLP's two halves,
  // and attention's operands and result.
  const double layers = as_real(model.layers);
  const double inside = tokens * 2 * (wide + (heads + key_heads) * head_size) * bytes + scores;
  const double inputs = layers * tokens * hidden * bytes;
  if (job.recomputes) return inputs + std::max(tokens * 2 * wide * bytes, scores);
  const double logits = tokens * as_real(model.vocabulary / split.tensor) * bytes;
  return inputs + layers * (inside + tokens * hidden * bytes) + logits;
}

}  // namespace

JobFacts least_hbm_use(const Job& job, const Split& split, Precision precision,
                       const Target& target) {
  const ChipConfig& chip = target.chip;
  const ModelConfig& model = job.model;
  const ElementType type = activation_type_for(precision);
  double weights = 0, optimizer = 0, cache = 0, dumped = 0;
  for (const auto& [name, spec] : weight_specs(model, split.tensor)) {
    const double elements = as_real(split.elements_on_a_chip(spec.shape, blocks_of(spec, split)));
    const ElementType stored = stored_type_of(spec, job, type);
    weights += elements * as_real(size_of(stored));
    // Two moments, and a master copy of a weight that is narrower.
    if (job.trains) optimizer += elements * (stored == ElementType::kF32 ? 8 : 12);
    if (job.dumped.contains("gradients")) dumped += 4 * elements;
  }
  const double sequences = as_real(job.batch() / split.data);
  if (!job.trains)
    cache =
        2 * sequences * as_real(job.length() + job.steps - 1) *
        as_real(model.layers * model.key_heads / split.tensor * model.head_size * size_of(type));
  if (job.dumped.contains("logits")) dumped = 4 * sequences * as_real(job.steps * model.vocabulary);

  const auto on_chip = static_cast<double>(chip.cores * chip.vmem.size + chip.cmem.size);
  const double activations = std::max(
      0.0, least_activation_bytes(job, split, type, target.profile.tiles_attention) - on_chip);
  return {.weight_bytes = whole_bytes(weights),
          .cache_bytes = whole_bytes(cache),
          .optimizer_bytes = whole_bytes(optimizer),
          .peak_bytes = whole_bytes(weights + optimizer + cache + dumped + activations)};
}

}  // namespace tvp::llm
