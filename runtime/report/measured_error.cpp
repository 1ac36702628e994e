#include "runtime/report/measured_error.h"

#include "support/text.h"

namespace tvp {
namespace {

enum class WorkKind : std::uint8_t { kProduct, kProgram, kLanguageModel, kCollective, kGpuProduct };

// The first of each kind stands in for presets that have no measurements.
constexpr auto kMeasuredErrors = std::to_array<std::pair<WorkKind, MeasuredError>>({
    {WorkKind::kProduct, {"products", "tpu-v6e", 4}},
    {WorkKind::kProduct, {"square products", "tpu-v4 tpu-v7x", 7}},
    {WorkKind::kProduct, {"kernels and models", "tpu-v3", 11}},
    {WorkKind::kProgram, {"JAX programs", "tpu-v6e", 10}},
    {WorkKind::kProgram, {"kernels and models", "tpu-v3", 11}},
    {WorkKind::kLanguageModel, {"decoder layers", "tpu-v6e", 9}},
    {WorkKind::kCollective, {"collectives", "tpu-v4 tpu-v5e tpu-v7x", 8}},
    {WorkKind::kGpuProduct, {"products", "gpu-v100", 9}},
});

std::optional<WorkKind> work_kind_of(const Executable& executable) {
  const Program& program = executable.program;
  if (executable.gpu)
    return executable.gpu->product.empty() ? std::nullopt : std::optional(WorkKind::kGpuProduct);
  if (executable.collective) return WorkKind::kCollective;
  if (executable.llm) return WorkKind::kLanguageModel;
  // Firmware, topologies and embedding jobs are no programs of XLA's.
  if (program.firmware || !program.stages.empty() || executable.has_own_inputs) return std::nullopt;
  return executable.workload.starts_with("gemm:") ? WorkKind::kProduct : WorkKind::kProgram;
}

bool was_measured_on(const MeasuredError& error, const Platform& platform) {
  return std::ranges::count(words_of(error.presets, " "), platform.name) > 0;
}

}  // namespace

std::optional<MeasuredError> measured_error_of(const Report& report) {
  if (!report.platform.is_gpu && report.platform.compiler_profile == "tuned") return std::nullopt;
  std::optional<MeasuredError> found;
  for (const auto& [kind, error] : kMeasuredErrors) {
    if (kind == work_kind_of(report.executable) &&
        (!found || was_measured_on(error, report.platform)))
      found = error;
  }
  return found;
}

std::string describe(const MeasuredError& error, const Platform& platform) {
  const bool is_own = was_measured_on(error, platform) && platform.overrides.empty();
  return fmt::format("{}% on average for {} on a real {}{}", error.mean_percent, error.work,
                     replaced(std::string(error.presets), " ", " or "),
                     is_own ? "" : ", and not measured on this platform");
}

}  // namespace tvp
