#include "runtime/report/measured_error.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "support/text.h"

namespace tvp {
namespace {

enum class WorkKind : std::uint8_t { kProduct, kProgram, kLanguageModel, kCollective, kGpuProduct };

// The first of each kind stands in for presets that have no measurements.
constexpr auto kMeasuredErrors = std::to_array<std::pair<WorkKind, MeasuredError>>({
    {WorkKind::kProduct, {"products", "tpu-v6e", 5}},
    {WorkKind::kProduct, {"square products", "tpu-v4 tpu-v7x", 7}},
    {WorkKind::kProduct, {"kernels and models", "tpu-v3", 11}},
    {WorkKind::kProgram, {"JAX programs", "tpu-v6e", 10}},
    {WorkKind::kProgram, {"kernels and models", "tpu-v3", 11}},
    {WorkKind::kLanguageModel, {"decoder layers", "tpu-v6e", 9}},
    {WorkKind::kCollective, {"collectives", "tpu-v4 tpu-v5e tpu-v7x", 8}},
    {WorkKind::kGpuProduct, {"products", "gpu-v100", 9}},
});

std::optional<WorkKind> work_kind_of(const Report& report) {
  const Executable& executable = report.executable;
  const Program& program = executable.program;
  if (executable.gpu)
    return executable.gpu->product.empty() ? std::nullopt : std::optional(WorkKind::kGpuProduct);
  if (executable.collective) return WorkKind::kCollective;
  if (executable.llm) return WorkKind::kLanguageModel;
  const bool uses_sparse_cores = std::ranges::any_of(
      report.layers, [](const LayerReport& layer) { return layer.counters.sparsecore_cycles > 0; });
  if (program.firmware || !program.stages.empty() || uses_sparse_cores) return std::nullopt;
  const bool is_product =
      program.layers.size() == 1 && program.layers[0].ops == std::vector<std::string>{"MatMul"};
  return is_product ? WorkKind::kProduct : WorkKind::kProgram;
}

bool was_measured_on(const MeasuredError& error, const Platform& platform) {
  return std::ranges::count(words_of(error.presets, " "), platform.name) > 0;
}

}  // namespace

std::optional<MeasuredError> measured_error_of(const Report& report) {
  const auto profile = report.program.platform_keys.find("compiler.profile");
  if (profile != report.program.platform_keys.end() && profile->second == "tuned")
    return std::nullopt;
  const std::optional<WorkKind> work = work_kind_of(report);
  std::optional<MeasuredError> found;
  for (const auto& [kind, error] : kMeasuredErrors) {
    if (kind == work && (!found || was_measured_on(error, report.platform))) found = error;
  }
  return found;
}

std::string describe(const MeasuredError& error, const Report& report) {
  const auto changes_time = [](const std::string& setting) {
    return !setting.starts_with("energy.") && !setting.starts_with("area.");
  };
  const bool is_same_chip = was_measured_on(error, report.platform) &&
                            std::ranges::none_of(report.platform.overrides, changes_time);
  const bool is_same_type =
      report.platform.is_gpu || std::ranges::all_of(report.program.layers, [](const Layer& layer) {
        return layer.product.empty() || layer.mode == ProductMode::kBf16;
      });
  return fmt::format("{}% on average for {} on a real {}{}", error.mean_percent, error.work,
                     replaced(std::string(error.presets), " ", " or "),
                     !is_same_chip   ? ", and not measured on this platform"
                     : !is_same_type ? ", and not measured in this precision"
                                     : "");
}

}  // namespace tvp
