#include "runtime/workload/workload.h"

#include <fmt/format.h>
#include <unistd.h>

#include <ranges>
#include <set>

#include "compiler/data/value_range.h"
#include "compiler/frontends/embedding/job_compiler.h"
#include "compiler/frontends/onnx/importer.h"
#include "compiler/ir/tensor/ops.h"
#include "compiler/passes/double_products.h"
#include "compiler/program/elf_file.h"
#include "platforms/keys.h"
#include "platforms/program_fit.h"
#include "platforms/quantity.h"
#include "runtime/workload/embedding_file.h"
#include "runtime/workload/job_file.h"
#include "runtime/workload/llm_file.h"
#include "runtime/workload/llm_workload.h"
#include "runtime/workload/topology_file.h"
#include "support/files.h"
#include "support/input_error.h"
#include "support/stopwatch.h"
#include "support/text.h"

namespace tvp {
namespace {

constexpr std::string_view kGemmPrefix = "gemm:";

std::map<std::string, std::string> assignments(const std::vector<std::string>& arguments,
                                               std::string_view flag, std::string_view form) {
  std::map<std::string, std::string> values;
  for (const std::string& argument : arguments) {
    const std::size_t equals = argument.find('=');
    require(equals != std::string::npos, "{} {}: write it as {}", flag, argument, form);
    require(values.emplace(argument.substr(0, equals), argument.substr(equals + 1)).second,
            "{} {} is given twice", flag, argument.substr(0, equals));
  }
  return values;
}

Shape parse_gemm(std::string_view sizes) {
  Shape mnk;
  for (const std::string& size : split(lower_case(sizes), 'x'))
    mnk.push_back(parse_integer(trimmed(size)).value_or(0));
  require(mnk.size() == 3 && std::ranges::min(mnk) > 0,
          "write gemm:MxNxK with three positive sizes, as in gemm:1024x512x256");
  return mnk;
}

bool is_for_products(const std::string& precision) {
  return precision == "int8" || precision == "fp8";
}

void import_onnx(const onnx::Model& model, const WorkloadOptions& options, Workload& workload,
                 Graph& graph) {
  require(!is_for_products(options.precision),
          "--precision {} is for gemm: only, and topologies; a quantised model uses the int8 MXU "
          "by itself",
          options.precision);
  onnx::ImportOptions import = {
      {}, {}, options.dumped_tensors, widens_halves(precision_named(options.precision))};
  for (const auto& [symbol, text] : assignments(options.dims, "--dim", "NAME=N")) {
    import.dims[symbol] = parse_integer(text).value_or(-1);
    require(import.dims[symbol] >= 0, "--dim {}: '{}' is not a size", symbol, text);
  }
  for (const onnx::InputDef& input : model.graph.inputs) {
    const auto given = workload.inputs.find(input.name);
    if (given == workload.inputs.end()) continue;
    given->second = as_declared(given->second, std::get<ElementType>(input.type), input.name);
  }
  import.inputs = workload.inputs;
  workload.notes = onnx::import_model(model, import, graph);
  if (precision_named(options.precision) == Precision::kDeclared ||
      std::ranges::none_of(graph.needed_nodes(), is_double_product))
    return;
  for (const auto& [name, given] : workload.inputs) {
    if (const auto misfit = first_value_outside(ElementType::kF32, given))
      throw InputError("input '{}': --precision {} multiplies in float32, which cannot hold {}",
                       name, options.precision, *misfit);
  }
}

// Tables are kept in fp32, as training keeps them, unless bf16 is asked for.
Workload prepare_job(const WorkloadOptions& options, const Platform& platform,
                     CompileOptions compile_options) {
  require(options.inputs.empty() && options.dims.empty(),
          "a job names its own inputs; --input and --dim are not for it");
  require(!is_for_products(options.precision), "--precision {} is for gemm: only",
          options.precision);
  const std::vector<EmbeddingTable> tables =
      read_embedding_file(options.workload, options.seed, options.job_fields);
  const Stopwatch compiling;
  const bool is_narrow = options.precision == "bf16";
  compile_options.precision = is_narrow ? Precision::kBf16 : Precision::kFp32;
  CompiledJob job = in_context(options.workload, [&] {
    return compile_job(tables, options.dumped_tensors, platform.chip, compile_options);
  });
  job.program.precision = is_narrow ? "bf16" : "fp32";
  Workload workload = {std::move(job.program), std::move(job.inputs), {}, compiling.seconds()};
  for (const ProgramTensor& output : workload.program.outputs) {
    if (!output.picked_rows.empty())
      workload.notes.push_back(fmt::format(
          "'{}' holds only the rows that the ids name, in rising order: the whole is too large",
          output.name));
  }
  return workload;
}

std::optional<Collective> collective_of(const std::string& workload) {
  const std::size_t colon = workload.find(':');
  const std::string name =
      replaced(replaced(lower_case(workload.substr(0, colon)), "-", ""), "_", "");
  const auto found = std::ranges::find(kCollectiveNames, name);
  if (colon == std::string::npos || found == kCollectiveNames.end()) return std::nullopt;
  return static_cast<Collective>(found - kCollectiveNames.begin());
}

Workload prepare_collective(const WorkloadOptions& options, const Platform& platform,
                            const CompileOptions& compile_options) {
  require_onnx_options_unused(options);
  require(options.precision.empty() || options.precision == "fp32",
          "a collective works in fp32; leave --precision out");
  require(compile_options.slice != nullptr, "a collective needs 'run' with a --slice");
  const double bytes =
      parse_quantity(options.workload.substr(options.workload.find(':') + 1), Unit::kBytes);
  require(bytes >= 4 && bytes <= 0x1p50 && std::fmod(bytes, 4) == 0,
          "the size must be a whole number of 4-byte floats, as in 64MiB");
  const CollectiveCall call = {collective_of(options.workload).value(),
                               static_cast<std::uint64_t>(bytes)};
  Workload workload = {
      .program = {}, .inputs = read_inputs(options), .notes = {}, .collective = call};
  const Stopwatch compiling;
  workload.program = compile_collective(call.collective, static_cast<std::int64_t>(call.bytes / 4),
                                        platform.chip, compile_options.slice->topology);
  workload.compile_seconds = compiling.seconds();
  const std::uint64_t needed =
      workload.program.sharing.chips() * (workload.program.hbm_bytes + call.bytes);
  require(compile_options.for_timing_only ||
              std::cmp_less(needed, sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)),
          "its values would take {}, more than this host has; use --timing-only",
          format_bytes(needed));
  return workload;
}

Workload prepare_topology(const WorkloadOptions& options, const Platform& platform,
                          CompileOptions compile_options) {
  require_onnx_options_unused(options);
  require(compile_options.slice == nullptr, "a topology runs on one chip");
  Workload workload = {{}, read_inputs(options), {}};
  const std::vector<TopologyLayer> layers = read_topology(options.workload, workload.notes);
  const Stopwatch compiling;
  Program& whole = workload.program;
  whole.precision = options.precision.empty() ? "bf16" : options.precision;
  compile_options.precision = precision_named(whole.precision);
  std::set<std::string> tensors;
  for (const TopologyLayer& layer : layers) {
    std::string tensor = layer.name;
    while (!tensors.insert(tensor).second) tensor += fmt::format("_{}", whole.stages.size());
    Graph graph;
    compile_options.first_layer = whole.layers.size();
    const Program& stage = whole.stages.emplace_back(
        in_context(fmt::format("{}: layer '{}'", layer.place, layer.name), [&] {
          add_topology_layer(graph, layer, tensor,
                             whole.precision == "int8" ? ElementType::kI8 : ElementType::kF32);
          return compile(graph, platform.chip, compile_options);
        }));
    whole.layers.push_back(stage.layers.at(0));
    whole.inputs.insert(whole.inputs.end(), stage.inputs.begin(), stage.inputs.end());
    whole.outputs.push_back(stage.outputs.at(0));
    whole.macs += stage.macs;
  }
  workload.compile_seconds = compiling.seconds();
  return workload;
}

// Firmware's inputs are places in memory, which are read with its other options.
Workload prepare_elf(const WorkloadOptions& options, const Platform& platform,
                     const CompileOptions& compile_options) {
  Workload workload = {read_elf(options.workload), {}, {}};
  const Program& program = workload.program;
  in_context(options.workload, [&] {
    require_onnx_options_unused(options);
    require(options.precision.empty() || !program.firmware, "--precision is not for firmware");
    require(options.precision.empty() || options.precision == program.precision,
            "it was compiled with --precision {}", program.precision);
    require(compile_options.slice == nullptr || program.firmware,
            "a compiled program runs on one chip; give the model itself");
    check_fits(program, platform);
  });
  if (!program.firmware) workload.inputs = read_inputs(options);
  return workload;
}

}  // namespace

Precision precision_named(const std::string& name) {
  return name == "fp32"                     ? Precision::kFp32
         : name == "mixed"                  ? Precision::kMixed
         : name == "fp8"                    ? Precision::kFp8
         : name == "bf16" || name == "int8" ? Precision::kBf16
                                            : Precision::kDeclared;
}

bool is_collective(const std::string& workload) { return collective_of(workload).has_value(); }

bool is_job_file(const std::string& workload) {
  const std::string name = lower_case(workload);
  return name.ends_with(".yaml") || name.ends_with(".yml");
}

NamedTensors read_inputs(const WorkloadOptions& options) {
  return read_given_inputs(options.inputs);
}

Shape gemm_sizes(const std::string& workload) {
  return lower_case(workload).starts_with(kGemmPrefix)
             ? parse_gemm(workload.substr(kGemmPrefix.size()))
             : Shape();
}

void add_gemm(Graph& graph, std::string_view sizes, bool is_int8) {
  const Shape mnk = parse_gemm(sizes);
  const ElementType type = is_int8 ? ElementType::kI8 : ElementType::kF32;
  const Value a = graph.input("a", type, {mnk[0], mnk[2]});
  const Value b = graph.input("b", type, {mnk[2], mnk[1]});
  graph.begin_origin({"gemm", "MatMul"});
  const Value c = contract(unsqueeze(a, 1), transpose(b, {1, 0}), 1);
  c.node->is_precise = true;  // the sums reach HBM unrounded
  graph.add_output("c", c);
}

void require_onnx_options_unused(const WorkloadOptions& options) {
  require(options.dims.empty() && options.dumped_tensors.empty(),
          "--dim and --dump-tensor are for ONNX models");
}

void require_tpu_precision(const WorkloadOptions& options) {
  require(options.precision != "fp16", "--precision fp16 is for GPUs; a TPU has bf16");
}

WorkloadKnobs inspect_workload(const std::string& name) {
  WorkloadKnobs knobs;
  std::vector<std::string> notes;
  if (Graph graph; lower_case(name).starts_with(kGemmPrefix)) {
    in_context(name, [&] { add_gemm(graph, name.substr(kGemmPrefix.size()), false); });
  } else if (is_job_file(name)) {
    if (is_llm_job(name)) knobs.job_fields = optional_llm_fields();
    for (const auto& [field, value] : job_fields_in(name)) {
      knobs.job_fields.push_back(field);
      const std::filesystem::path file = path_beside(name, value);
      for (const std::filesystem::path& one : {file, file / "config.json"}) {
        if (std::error_code missing; std::filesystem::is_regular_file(one, missing))
          knobs.files.push_back(one);
      }
    }
  } else if (is_topology_file(name)) {
    read_topology(name, notes);
  } else if (!is_collective(name) && !is_elf(map_file(name))) {
    const onnx::Model model = onnx::read_model(name);
    in_context(name, [&] { onnx::check_supported(model); });
    for (const onnx::InputDef& input : model.graph.inputs) {
      for (const onnx::Dimension& dimension :
           input.shape.value_or(std::vector<onnx::Dimension>())) {
        if (!dimension.symbol.empty()) knobs.dims.push_back(dimension.symbol);
      }
    }
  }
  return knobs;
}

Workload prepare_workload(const WorkloadOptions& options, const Platform& platform,
                          CompileOptions compile_options) {
  const std::string& name = options.workload;
  const bool is_gemm = lower_case(name).starts_with(kGemmPrefix);
  require_tpu_precision(options);
  Workload workload;
  if (is_collective(name))
    return in_context(name, [&] { return prepare_collective(options, platform, compile_options); });
  if (is_job_file(name)) return prepare_job(options, platform, compile_options);
  if (is_topology_file(name)) return prepare_topology(options, platform, compile_options);
  if (!is_gemm && (is_elf(map_file(name)) || lower_case(name).ends_with(".elf")))
    return prepare_elf(options, platform, compile_options);
  onnx::Model model;
  if (!is_gemm) {
    model = onnx::read_model(name);
    in_context(name, [&] { onnx::check_supported(model); });
  }
  workload.inputs = read_inputs(options);

  const Stopwatch compiling;
  const std::string precision = !options.precision.empty() ? options.precision
                                : is_gemm                  ? "bf16"
                                                           : "declared";
  compile_options.precision = precision_named(precision);
  in_context(name, [&] {
    Graph graph;
    if (is_gemm) {
      require_onnx_options_unused(options);
      add_gemm(graph, name.substr(kGemmPrefix.size()), precision == "int8");
    } else {
      import_onnx(model, options, workload, graph);
    }
    model = {};  // from here on, a weight lives only as long as the graph needs it
    workload.program = compile(graph, platform.chip, compile_options);
  });
  const auto is_split = [](const ProgramTensor& input) { return input.blocks[1] > 0; };
  if (workload.program.sharing.ways[1] > 1 &&
      std::ranges::none_of(workload.program.inputs, is_split) &&
      std::ranges::none_of(workload.program.shared_weights | std::views::keys, is_split)) {
    workload.notes.emplace_back(
        "no large weight's columns divide over the tensor group, so each of its chips does all the "
        "work");
  }
  workload.program.precision = precision;
  workload.program.platform = platform.name;
  workload.program.platform_keys = code_shaping_keys(platform);
  workload.compile_seconds = compiling.seconds();
  return workload;
}

}  // namespace tvp
