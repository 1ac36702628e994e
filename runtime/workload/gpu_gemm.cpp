#include "runtime/workload/gpu_gemm.h"

#include <fmt/ranges.h>

#include "compiler/gpu/gemm_plan.h"
#include "runtime/workload/builder_steps.h"
#include "support/input_error.h"
#include "support/stopwatch.h"

namespace tvp {
namespace {

constexpr std::int64_t kLongestGpuSide = (std::int64_t{1} << 31) - 4096;

// Those that this GPU has the units for. The first is its default.
std::vector<std::string> precisions_of(const gpu::GpuConfig& config) {
  const std::uint64_t tensor_generation = config.tensor.macs > 0 ? config.capability : 0;
  std::vector<std::string> names;
  if (tensor_generation >= 80) names.insert(names.end(), {"bf16", "mixed"});
  if (tensor_generation >= 70) names.emplace_back("fp16");
  if (tensor_generation >= 89) names.emplace_back("fp8");
  names.insert(names.end(), {"fp32", "int8"});
  return names;
}

}  // namespace

Executable build_gpu_gemm(const Shape& sizes, const std::string& precision,
                          const Platform& platform) {
  using enum ElementType;
  using gpu::Type;
  static const std::map<std::string, std::pair<Type, ElementType>> types = {
      {"fp32", {Type::kF32, kF32}},   {"mixed", {Type::kTf32, kF32}}, {"fp16", {Type::kF16, kF16}},
      {"bf16", {Type::kBf16, kBf16}}, {"int8", {Type::kS8, kI8}},     {"fp8", {Type::kE4m3, kF8}}};
  const gpu::GpuConfig& config = platform.gpu;
  require(std::ranges::max(sizes) <= kLongestGpuSide, "on a GPU, a side may be {} long",
          kLongestGpuSide);
  Executable executable;
  GpuCode& code = executable.gpu.emplace();
  const std::vector<std::string> precisions = precisions_of(config);
  const std::string& chosen = executable.program.precision =
      precision.empty() ? precisions[0] : precision;
  require(std::ranges::count(precisions, chosen) > 0,
          "{} has no tensor cores for --precision {}; it runs {}", platform.name, chosen,
          fmt::join(precisions, ", "));
  const auto [input, stored] = types.at(chosen);
  const bool uses_tensor_cores = input != Type::kF32 && config.tensor.macs > 0 &&
                                 (input != Type::kS8 || config.capability >= 72);
  const gpu::GemmProblem problem = {sizes[0], sizes[1], sizes[2], input, uses_tensor_cores};
  code.product = sizes;
  code.peak_flops = platform.flops_of(
      uses_tensor_cores
          ? config.tensor_rate(platform.chip.clock) * 2 / static_cast<double>(problem.input_bytes())
          : static_cast<double>(input == Type::kS8 ? config.lanes.multiply : config.lanes.fp32));
  code.tensors = {{"a", stored, {problem.m, problem.k}, gpu::kFirstBufferSlot},
                  {"b",
                   stored,
                   {problem.k, problem.n},
                   gpu::kFirstBufferSlot + 1,
                   false,
                   problem.is_b_transposed()},
                  {"c",
                   input == Type::kS8 ? kI32 : kF32,
                   {problem.m, problem.n},
                   gpu::kFirstBufferSlot + 2,
                   true}};
  std::vector<std::byte> addresses(3 * sizeof(std::uint64_t));
  for (const GpuTensor& tensor : code.tensors) {
    store_unaligned(&addresses[code.job.buffers.size() * sizeof(std::uint64_t)],
                    gpu::slot_address(tensor.slot));
    code.job.buffers.push_back(
        {tensor.name, tensor.slot,
         round_up<std::uint64_t>(element_count(tensor.shape), tensor.is_output ? 4 : 1) *
             size_of(tensor.type)});
  }

  const Stopwatch compiling;
  const gpu::GemmPlan plan = gpu::plan_gemm(problem, config);
  executable.listing = gpu::gemm_ptx(plan);
  const gpu::Module module = gpu::parse_ptx("gemm.ptx", executable.listing);
  const gpu::ModuleImage image(module);
  const auto launch = [&](const std::string& name, const std::array<std::int64_t, 3>& grid,
                          std::uint64_t threads, std::ptrdiff_t first_operand) {
    gpu::LaunchRequest request = {.block = {threads, 1, 1}};
    std::ranges::copy(grid, request.grid.begin());
    code.job.launches.push_back(gpu::plan_launch(image, module.functions[image.functions.at(name)],
                                                 request, config, platform.chip.clock));
    code.job.launches.back().parameters = {addresses.begin() + 8 * first_operand, addresses.end()};
  };
  if (plan.splits > 1)
    launch("clear", {ceil_div(plan.m * plan.n, 4 * gpu::kClearingThreads), 1, 1},
           gpu::kClearingThreads, 2);
  launch("gemm", {ceil_div(plan.n, plan.tile.n), ceil_div(plan.m, plan.tile.m), plan.splits},
         plan.threads(), 0);
  gpu::place_buffers(code.job, config, platform.chip.hbm.size());
  executable.compile_seconds = compiling.seconds();
  for (const GpuTensor& operand : std::span(code.tensors).first(2))
    executable.program.inputs.push_back({operand.name, operand.shape,
                                         is_float(stored) ? kF32 : stored, stored,
                                         gpu::slot_address(operand.slot)});
  describe_gpu_code(executable);
  return executable;
}

}  // namespace tvp
