#include "runtime/workload/gpu_workload.h"

#include <fmt/ranges.h>

#include "compiler/gpu/gemm_plan.h"
#include "runtime/workload/job_file.h"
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

SharedBytes transposed_bytes(const Tensor& matrix) {
  const std::int64_t rows = matrix.shape[0], cols = matrix.shape[1];
  Buffer bytes(matrix.bytes.size());
  for (std::int64_t i = 0; i < rows * cols; ++i)
    bytes.data()[i % cols * rows + i / cols] = matrix.bytes.data()[i];
  return SharedBytes::adopt(std::move(bytes));
}

void fill_operands(GpuWorkload& workload, const WorkloadOptions& options) {
  Program names;
  for (const GpuTensor& tensor : std::span(workload.tensors).first(2))
    names.inputs.push_back({tensor.name, tensor.shape,
                            is_float(tensor.type) ? ElementType::kF32 : tensor.type, tensor.type});
  const NamedTensors inputs =
      complete_inputs(names, read_inputs(options), options.seed, false, workload.notes);
  for (const GpuTensor& tensor : std::span(workload.tensors).first(2)) {
    const Tensor stored = inputs.at(tensor.name).converted(tensor.type);
    std::ranges::find(workload.job.buffers, tensor.slot, &gpu::DeviceBuffer::slot)->initial =
        tensor.is_transposed ? transposed_bytes(stored) : stored.bytes;
  }
}

}  // namespace

GpuWorkload prepare_gpu_gemm(const Shape& sizes, const WorkloadOptions& options,
                             const Platform& platform) {
  using enum ElementType;
  using gpu::Type;
  static const std::map<std::string, std::pair<Type, ElementType>> types = {
      {"fp32", {Type::kF32, kF32}},   {"mixed", {Type::kTf32, kF32}}, {"fp16", {Type::kF16, kF16}},
      {"bf16", {Type::kBf16, kBf16}}, {"int8", {Type::kS8, kI8}},     {"fp8", {Type::kE4m3, kF8}}};
  const gpu::GpuConfig& config = platform.gpu;
  require(std::ranges::max(sizes) <= kLongestGpuSide, "on a GPU, a side may be {} long",
          kLongestGpuSide);
  GpuWorkload workload;
  const std::vector<std::string> precisions = precisions_of(config);
  workload.precision = options.precision.empty() ? precisions[0] : options.precision;
  require(std::ranges::count(precisions, workload.precision) > 0,
          "{} has no tensor cores for --precision {}; it runs {}", platform.name,
          workload.precision, fmt::join(precisions, ", "));
  const auto [input, stored] = types.at(workload.precision);
  const bool uses_tensor_cores = input != Type::kF32 && config.tensor.macs > 0 &&
                                 (input != Type::kS8 || config.capability >= 72);
  const gpu::GemmProblem problem = {sizes[0], sizes[1], sizes[2], input, uses_tensor_cores};
  workload.product = sizes;
  workload.peak_flops = platform.flops_of(
      uses_tensor_cores
          ? config.tensor_rate(platform.chip.clock) * 2 / static_cast<double>(problem.input_bytes())
          : static_cast<double>(input == Type::kS8 ? config.lanes.multiply : config.lanes.fp32));
  workload.tensors = {{"a", stored, {problem.m, problem.k}, gpu::kFirstBufferSlot},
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
  for (const GpuTensor& tensor : workload.tensors) {
    store_unaligned(&addresses[workload.job.buffers.size() * sizeof(std::uint64_t)],
                    gpu::slot_address(tensor.slot));
    workload.job.buffers.push_back(
        {tensor.name, tensor.slot,
         round_up<std::uint64_t>(element_count(tensor.shape), tensor.is_output ? 4 : 1) *
             size_of(tensor.type)});
  }

  const Stopwatch compiling;
  const gpu::GemmPlan plan = gpu::plan_gemm(problem, config);
  workload.ptx = gpu::gemm_ptx(plan);
  const gpu::Module module = gpu::parse_ptx("gemm.ptx", workload.ptx);
  const gpu::ModuleImage image(module);
  const auto launch = [&](const std::string& name, const std::array<std::int64_t, 3>& grid,
                          std::uint64_t threads, std::ptrdiff_t first_operand) {
    gpu::LaunchRequest request = {.block = {threads, 1, 1}};
    std::ranges::copy(grid, request.grid.begin());
    workload.job.launches.push_back(gpu::plan_launch(
        image, module.functions[image.functions.at(name)], request, config, platform.chip.clock));
    workload.job.launches.back().parameters = {addresses.begin() + 8 * first_operand,
                                               addresses.end()};
  };
  if (plan.splits > 1)
    launch("clear", {ceil_div(plan.m * plan.n, 4 * gpu::kClearingThreads), 1, 1},
           gpu::kClearingThreads, 2);
  launch("gemm", {ceil_div(plan.n, plan.tile.n), ceil_div(plan.m, plan.tile.m), plan.splits},
         plan.threads(), 0);
  gpu::place_buffers(workload.job, config, platform.chip.hbm.size());
  workload.compile_seconds = compiling.seconds();
  fill_operands(workload, options);
  return workload;
}

GpuWorkload prepare_gpu_workload(const WorkloadOptions& options, const Platform& platform) {
  const std::string& name = options.workload;
  require_onnx_options_unused(options);
  const Shape sizes = in_context(name, [&] { return gemm_sizes(name); });
  if (!sizes.empty())
    return in_context(name, [&] { return prepare_gpu_gemm(sizes, options, platform); });
  require(is_job_file(name) && job_kind(name, read_job_root(name)) == "kernel",
          "{}: {} is a GPU, which runs gemm:MxNxK and job files of 'kind: kernel'", name,
          platform.name);
  require(
      options.inputs.empty() && options.precision.empty(),
      "{}: a kernel's job names its own inputs and types; --input and --precision are not for it",
      name);
  return read_kernel_job(options, platform);
}

}  // namespace tvp
