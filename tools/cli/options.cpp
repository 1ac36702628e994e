#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <cmath>
#include <limits>

#include "platforms/block_registry.h"
#include "runtime/report/report.h"
#include "runtime/run/run.h"
#include "support/input_error.h"
#include "support/text.h"
#include "tools/cli/commands.h"
#include "tools/memory/request_source.h"

namespace tvp {
namespace {

constexpr std::uint64_t kLargestCount = std::numeric_limits<std::int64_t>::max();

// CLI11 alone would read -1 as the largest unsigned number, and 010 as eight.
CLI::Validator decimal(std::uint64_t lowest, std::uint64_t highest) {
  const auto rewrite = [=](std::string& text) -> std::string {
    const std::optional<std::uint64_t> number = parse_number<std::uint64_t>(text);
    if (!number || *number < lowest || *number > highest)
      return fmt::format(
          "'{}' is not a whole number from {} {}", text, lowest,
          highest == kLargestCount && !number ? "up" : fmt::format("to {}", highest));
    text = std::to_string(*number);
    return "";
  };
  return {rewrite, ""};
}

CLI::Option* add_repeated(CLI::App& command, const std::string& flag,
                          std::vector<std::string>& values, const std::string& form,
                          const std::string& help) {
  return command.add_option(flag, values, help)->type_name(form)->allow_extra_args(false);
}

CLI::App& add_command(CLI::App& app, const std::string& name, const std::string& purpose,
                      const std::string& example, Arguments& arguments) {
  CLI::App& command = *app.add_subcommand(name, purpose);
  command.footer("Example:\n  tensorvp " + example);
  command
      .add_option("-p,--platform", arguments.platform,
                  "A preset, a platform file or a SCALE-Sim .cfg [tpu-v4]")
      ->type_name("NAME|FILE");
  add_repeated(command, "--set", arguments.overrides, "KEY=VALUE", "Override a platform key");
  add_repeated(command, "--plugin", arguments.plugins, "FILE.so",
               "Load a plug-in: blocks that a platform can then name, or a design's RTL");
  command.add_option("--json", arguments.json, "Write the result as JSON; - is standard output")
      ->type_name("FILE");
  command.add_option("--seed", arguments.seed, "Seed of all that is random [1]")
      ->type_name("N")
      ->transform(decimal(0, kLargestCount));
  return command;
}

constexpr const char* kWorkloadHelp =
    "MODEL.onnx, JOB.yaml, TOPOLOGY.csv, gemm:MxNxK, allreduce:SIZE, a compiled PROGRAM.elf, "
    "FIRMWARE.elf or a checkpoint";

void add_input_options(CLI::App& command, WorkloadOptions& options) {
  add_repeated(command, "--input", options.inputs, "NAME=FILE",
               "An input, as .npy, .npz or ONNX .pb, or FILE.npz alone for all; for firmware, any "
               "file for a symbol or an address");
  add_repeated(command, "--dim", options.dims, "NAME=N", "The size of a symbolic dimension");
  add_repeated(command, "--dump-tensor", options.dumped_tensors, "NAME",
               "Make an intermediate tensor an output too");
  command
      .add_option("--precision", options.precision,
                  "How floats are stored and multiplied [declared for a model, else bf16]")
      ->type_name("")
      ->transform(CLI::IsMember(kPrecisions, CLI::ignore_case));
}

void add_workload_options(CLI::App& command, WorkloadOptions& options) {
  command.add_option("workload", options.workload, kWorkloadHelp)->type_name("")->required();
  add_input_options(command, options);
}

void add_mismatch_options(CLI::App& command, CosimOptions& options) {
  command
      .add_option("--waves", options.waves,
                  "Write the RTL's waves around a mismatch, or of the start")
      ->type_name("FILE.fst|FILE.vcd");
  command
      .add_option("--mismatch-folder", options.mismatch_folder,
                  "Where a mismatch's shrunk stimulus and waves go; none skips the shrinking [.]")
      ->type_name("DIR|none");
}

void add_cosim_options(CLI::App& command, CosimOptions& options) {
  command
      .add_option("--compare", options.compare,
                  "Check the RTL's values and cycles, or its values at any latency [cycles]")
      ->type_name("")
      ->transform(CLI::IsMember({"cycles", "values"}, CLI::ignore_case));
  add_mismatch_options(command, options);
  command
      .add_option("--dump-vectors", options.vector_folder,
                  "Write weights, rows and expected results there, for $readmemh")
      ->type_name("DIR");
}

CLI::Option* add_number(CLI::App& command, const std::string& flag, std::uint64_t& value,
                        std::uint64_t highest, const std::string& help) {
  return command.add_option(flag, value, help)->type_name("N")->transform(decimal(1, highest));
}

void add_fault_options(CLI::App& command, Arguments& arguments) {
  command.add_option("--faults", arguments.faults, "Plant the faults of this file")
      ->type_name("FILE");
  command.add_option("--fault-seed", arguments.fault_seed, "Seed of the faults alone [--seed]")
      ->type_name("N")
      ->transform(decimal(0, kLargestCount));
}

void add_debug_options(CLI::App& command, DebugOptions& options) {
  add_repeated(command, "--dump", options.dumps, "PLACE=FILE",
               "Save memory at the end: SYMBOL, ADDRESS:BYTES or SYMBOL:TYPE:SHAPE");
  command
      .add_option(
          "--uart-input", options.uart_input,
          "What the UART receives; a terminal or a pipe is read live, and - is standard input")
      ->type_name("FILE");
  command.add_flag("--profile", options.profiles,
                   "Count firmware's cycles and calls by function exactly, on every chip");
  command.add_option("--gdb", options.gdb_port, "Wait for GDB on this loopback port; 0 picks one")
      ->type_name("PORT")
      ->transform(decimal(0, std::numeric_limits<std::uint16_t>::max()));
  command.add_option("--log", options.log, "Print events: any of insn, mmio, cmd and irq")
      ->type_name("KINDS")
      ->multi_option_policy(CLI::MultiOptionPolicy::Join)
      ->delimiter(',');
  command.add_option("--log-file", options.log_file, "Write that log there [standard error]")
      ->type_name("FILE")
      ->needs("--log");
  command.add_flag(
      "--check-hazards", options.checks_hazards,
      "Report uses of memory with no sync between them, and reads of what was never written");
}

CLI::App& add_memory_command(CLI::App& app, Arguments& arguments) {
  MemoryOptions& options = arguments.memory;
  CLI::App& memory =
      add_command(app, "memory", "Play a trace or a pattern on the HBM, command by command",
                  "memory --pattern random_read -p hbm2-stack", arguments);
  memory.add_option("trace", options.trace, "A trace for DRAMsim3, Ramulator or DRAMSys")
      ->type_name("");
  memory
      .add_option(
          "--pattern", options.pattern,
          "seq_ or random_ with read, write or mix; triad, pingpong, idle_read or stride_BYTES")
      ->type_name("NAME");
  memory
      .add_option("--load", options.load,
                  "saturated, serial or every_CLOCKS [a trace's own clocks, or saturated]")
      ->type_name("LOAD");
  add_number(memory, "--requests", options.requests, 1'000'000'000,
             "Stop after so many [12288 a pseudo-channel, or the whole trace]");
  add_number(memory, "--request-bytes", options.request_bytes, kLargestRequest,
             "The size of a request that gives none [a burst]");
  return memory;
}

CLI::App& add_campaign_command(CLI::App& app, Arguments& arguments) {
  CampaignOptions& options = arguments.campaign;
  CLI::App& campaign = add_command(
      app, "campaign", "Run a workload many times with random faults, with ECC and without",
      "campaign model.onnx --trials 1000 --tolerance 0.01", arguments);
  add_workload_options(campaign, arguments.workload);
  add_fault_options(campaign, arguments);
  add_number(campaign, "--trials", options.trials, 1'000'000,
             "Runs with ECC, and as many without [100]");
  add_number(campaign, "--jobs", arguments.jobs, 512, "Runs at a time [the host's cores]");
  campaign
      .add_option("--tolerance", options.tolerance,
                  "Relative L2 error that still counts as right [none]")
      ->type_name("X")
      ->check([](const std::string& text) {
        const double number = parse_number<double>(text).value_or(-1);
        return number >= 0 && std::isfinite(number) ? "" : "it takes a number from 0 up";
      });
  return campaign;
}

void add_slice_options(CLI::App& command, SliceOptions& options) {
  command.add_option("--slice", options.shape, "Run on so many chips of a pod")->type_name("XxYxZ");
  command.add_flag("--twist", options.is_twisted, "Wire the slice as a twisted torus");
  command
      .add_option("--parallel", options.parallel,
                  "Split a model's batch and weights; fsdp=D for language models")
      ->type_name("data=D,tensor=T");
}

void add_cycle_limit(CLI::App& command, Arguments& arguments) {
  command.add_option("--max-cycles", arguments.max_cycles, "Fail if the run takes longer")
      ->type_name("N")
      ->transform(decimal(0, kLargestCount));
}

// Those that `run` and `sweep` share.
void add_run_options(CLI::App& command, Arguments& arguments) {
  command.add_option("--outputs", arguments.outputs, "Write the outputs there, as .npy")
      ->type_name("DIR");
  command.add_flag("--timing-only", arguments.workload.timing_only,
                   "Skip the values that no address depends on");
  add_cycle_limit(command, arguments);
  add_slice_options(command, arguments.slice);
  add_fault_options(command, arguments);
  command.get_option("--fault-seed")->needs("--faults");
}

void add_checkpoint_options(CLI::App& command, RunOptions& options) {
  CLI::Option* file = command
                          .add_option("--checkpoint", options.checkpoint,
                                      "Save the run there, and go on; 'run FILE' resumes it")
                          ->type_name("FILE");
  CLI::Option* cycle = command
                           .add_option("--checkpoint-at", options.checkpoint_at,
                                       "Save it at the first chance from this cycle on")
                           ->type_name("CYCLE")
                           ->transform(decimal(0, kLargestCount))
                           ->needs(file);
  file->needs(cycle);
}

void add_report_options(CLI::App& command, Arguments& arguments, const std::string& rows) {
  command.add_option("--csv", arguments.csv, "Write a table with " + rows)->type_name("FILE");
  command.add_option("--html", arguments.html, "Write a page with charts")->type_name("FILE");
}

CLI::App& add_sweep_command(CLI::App& app, Arguments& arguments) {
  CLI::App& sweep = add_command(app, "sweep", "Run workloads at every combination of some values",
                                "sweep model.onnx --vary mxu.rows=64,128,256 --vary "
                                "platform=tpu-v4,tpu-v5e --html sweep.html",
                                arguments);
  sweep.add_option("workloads", arguments.sweep.workloads, kWorkloadHelp)
      ->type_name("")
      ->required();
  add_repeated(
      sweep, "--vary", arguments.sweep.varied, "KEY=A,B,C",
      "A platform key, platform, precision, slice, twist, parallel, seed, dim.NAME or job.FIELD");
  sweep
      .add_option("--points", arguments.sweep.points,
                  "Keys that vary together: a column each, and a row a point")
      ->type_name("FILE.csv");
  add_number(sweep, "--jobs", arguments.jobs, 512,
             "Points at a time [the host's cores; under MPI, 1 a rank]");
  add_report_options(sweep, arguments, "a row for each point");
  add_input_options(sweep, arguments.workload);
  add_run_options(sweep, arguments);
  return sweep;
}

CLI::App& add_explain_command(CLI::App& app, Arguments& arguments) {
  CLI::App& explain = add_command(
      app, "explain", "Run a workload with each resource doubled, and rank what would help",
      "explain model.onnx -p tpu-v6e", arguments);
  add_workload_options(explain, arguments.workload);
  add_slice_options(explain, arguments.slice);
  explain.add_flag("--assumptions", arguments.doubles_assumptions,
                   "Double each figure that the platform assumes, in place of the resources");
  add_number(explain, "--jobs", arguments.jobs, 512, "Runs at a time [the host's cores]");
  add_cycle_limit(explain, arguments);
  return explain;
}

CLI::App& add_validate_command(CLI::App& app, Arguments& arguments) {
  CLI::App& validate = add_command(app, "validate", "Simulate measured rows, and report the error",
                                   "validate gemms.csv --html error.html", arguments);
  validate.add_option("measurements", arguments.files, "FILE.csv")->type_name("")->required();
  add_number(validate, "--jobs", arguments.jobs, 512, "Rows at a time [the host's cores]");
  validate.add_option("--precision", arguments.workload.precision, "In place of each row's dtype")
      ->type_name("")
      ->transform(CLI::IsMember({"bf16", "fp32", "int8", "fp8", "fp16"}, CLI::ignore_case));
  validate
      .add_option("--programs", arguments.validation.programs,
                  "The folder of the rows' programs [that of the file]")
      ->type_name("FOLDER");
  validate
      .add_option("--fitted", arguments.validation.fitted,
                  "Rows that were fitted on, by name, as in 'llama*'")
      ->type_name("PATTERN")
      ->allow_extra_args(false);
  add_report_options(validate, arguments, "a row for each measurement");
  return validate;
}

CLI::App& add_network_command(CLI::App& app, Arguments& arguments) {
  NetworkOptions& options = arguments.network;
  CLI::App& network = add_command(
      app, "network", "Play synthetic traffic on the routers, flit by flit",
      "network -p noc-router --topology mesh --shape 8x8 --load 0.1,0.2,0.3,0.4", arguments);
  network.add_option("--topology", options.topology, "[torus]")
      ->type_name("")
      ->transform(CLI::IsMember({"mesh", "torus"}, CLI::ignore_case));
  network
      .add_option("--shape", options.shape, "Nodes along each axis [4x4x4, or 8x8 with four ports]")
      ->type_name("XxYxZ");
  network.add_flag("--twist", arguments.slice.is_twisted, "Twist the torus");
  network.add_option("--traffic", options.traffic, "[uniform]")
      ->type_name("")
      ->transform(CLI::IsMember(
          {"uniform", "transpose", "bitcomp", "tornado", "neighbour", "gpcnet"}, CLI::ignore_case));
  network.add_option("--load", options.load, "Flits a node a cycle; several give a curve [0.1]")
      ->type_name("X,Y,...");
  add_number(network, "--cycles", options.cycles, 100'000'000,
             "Measure for so long [20000 packets' time]");
  network.add_option("--faults", arguments.faults, "Dead chips, and dead or poor links")
      ->type_name("FILE");
  add_mismatch_options(network, arguments.cosim);
  return network;
}

CLI::App& add_pod_command(CLI::App& app, Arguments& arguments) {
  CLI::App& pod = add_command(app, "pod", "Place jobs on a pod, with optical switches and without",
                              "pod examples/pod/week.yaml", arguments);
  pod.add_option("jobs", arguments.pod.jobs, "JOBS.yaml")->type_name("")->required();
  pod.add_flag("--circuits", arguments.pod.lists_circuits,
               "List each job's switch settings in the JSON");
  return pod;
}

CLI::App& add_pci_command(CLI::App& app, Arguments& arguments) {
  CLI::App& pci = add_command(app, "pci", "Be the PCI card of a guest under QEMU, until that ends",
                              "pci --socket tpu.sock -p tpu-v5e", arguments);
  pci.add_option("--socket", arguments.pci.socket, "The Unix socket to make, and wait on")
      ->type_name("PATH")
      ->required();
  pci.add_option("--program", arguments.pci.program,
                 "What the guest will load, for its symbols and the hazard checker")
      ->type_name("FILE.elf");
  pci.add_option("--log", arguments.debug.log, "Print events: any of insn, mmio, cmd and irq")
      ->type_name("KINDS")
      ->multi_option_policy(CLI::MultiOptionPolicy::Join)
      ->delimiter(',');
  pci.add_flag("--check-hazards", arguments.debug.checks_hazards,
               "Report uses of memory with no sync between them");
  for (const char* option : {"--checkpoint", "--checkpoint-at"})
    pci.add_option(option, "Refused: QEMU cannot save a machine that has this card")
        ->type_name("X");
  return pci;
}

CLI::App& add_registers_command(CLI::App& app, Arguments& arguments) {
  CLI::App& registers = add_command(app, "registers", "Export the register map, for other tools",
                                    "registers --format svd -o tpu.svd -p tpu-v5e", arguments);
  registers.add_option("--format", arguments.registers.format, "CMSIS-SVD, or IEEE 1685-2014")
      ->type_name("")
      ->transform(CLI::IsMember({"svd", "ipxact"}, CLI::ignore_case))
      ->required();
  registers
      .add_option("--view", arguments.registers.view,
                  "Whose addresses [core for SVD, and both for IP-XACT]")
      ->type_name("")
      ->transform(CLI::IsMember({"core", "host"}, CLI::ignore_case));
  registers
      .add_option("-o,--output", arguments.program_file, "The file to write [standard output]")
      ->type_name("FILE");
  return registers;
}

// An empty value, as from a shell variable that is not set, would count as no option at all.
std::set<std::string> given_options(const CLI::App& command) {
  std::set<std::string> names;
  for (const CLI::Option* option : command.get_options()) {
    if (option->count() == 0) continue;
    require(std::ranges::count(option->results(), "") == 0, "{}: its value is empty",
            option->get_name());
    names.insert(option->get_name());
  }
  return names;
}

// Those that the command line names in full. The others are reserved once the workload is read.
void reserve_named_outputs(const Arguments& arguments) {
  if (arguments.json != "-") reserve_output(arguments.json);
  require(arguments.program_file != "-", "only --json takes - for standard output");
  reserve_output(arguments.program_file);
  reserve_run_outputs(arguments);
}

}  // namespace

int dispatch(int argc, const char* const* argv,
             const std::function<void(const Arguments&)>& instead) {
  Arguments arguments;
  for (int i = 0; i < argc; ++i)
    arguments.cosim.command_line += (i == 0 ? "" : " ") + shell_quoted(argv[i]);
  if (argc > 0) arguments.cosim.program = shell_quoted(argv[0]);
  CLI::App app("A SystemC virtual platform of AI accelerators: values and cycles from one run.",
               "tensorvp");
  app.set_version_flag("--version", std::string(version()));
  app.require_subcommand(0, 1);

  CLI::App& run =
      add_command(app, "run", "Run a workload on a simulated TPU, a slice of a pod, or a GPU",
                  "run model.onnx --input x=x.npy --outputs out -p tpu-v5e", arguments);
  add_workload_options(run, arguments.workload);
  add_run_options(run, arguments);
  add_report_options(run, arguments, "a row for each layer");
  run.add_option("--trace", arguments.trace, "Write the units' work, for Perfetto")
      ->type_name("FILE");
  add_checkpoint_options(run, arguments);
  add_debug_options(run, arguments.debug);
  run.add_option("--memory-trace", arguments.memory_trace,
                 "Write the HBM requests, for 'memory' and DRAMsim3")
      ->type_name("FILE");
  run.add_flag("--check-memory", arguments.checks_memory,
               "Check the detailed HBM's commands against the protocol");
  add_cosim_options(run, arguments.cosim);
  run.add_option("--dump-layer", arguments.cosim.dumped_layer,
                 "The layer whose vectors are written [the first that multiplies]")
      ->type_name("NAME")
      ->needs("--dump-vectors");

  CLI::App& cosim =
      add_command(app, "cosim", "Check the RTL against the model, with corner cases and coverage",
                  "cosim --vectors 100000 --seed 7 --waves tile.fst", arguments);
  cosim
      .add_option("--block", arguments.block,
                  "mxu, dma, router, lane or secded [that of the plug-in's design, or mxu]")
      ->type_name("KIND");
  cosim
      .add_option("--vectors", arguments.vectors,
                  "Rows, transfers, packets or words to compare [20000 for an MXU]")
      ->type_name("N")
      ->transform(decimal(0, kLargestCount));
  add_cosim_options(cosim, arguments.cosim);
  cosim.add_option("--replay", arguments.replay, "Run a stimulus file in place of random stimulus")
      ->type_name("FILE.json")
      ->excludes("--vectors", "--seed", "--platform", "--mismatch-folder");

  const CLI::App& sweep = add_sweep_command(app, arguments);
  const CLI::App& explain = add_explain_command(app, arguments);
  const CLI::App& validate = add_validate_command(app, arguments);
  CLI::App& compare =
      add_command(app, "compare", "Say which layers differ between two runs, and why",
                  "compare a.json b.json", arguments);
  compare.add_option("results", arguments.files, "Two files from 'run --json'")
      ->type_name("")
      ->expected(2)
      ->required();
  const CLI::App& memory = add_memory_command(app, arguments);
  const CLI::App& campaign = add_campaign_command(app, arguments);
  const CLI::App& network = add_network_command(app, arguments);
  const CLI::App& pod = add_pod_command(app, arguments);
  const CLI::App& pci = add_pci_command(app, arguments);
  const CLI::App& registers = add_registers_command(app, arguments);

  CLI::App& mma =
      add_command(app, "mma", "Compute dot products as a GPU's tensor cores do, bit for bit",
                  "mma vectors.csv --types fp16:fp32 -p gpu-a100", arguments);
  mma.get_option("--platform")->description("A preset or a platform file [gpu-v100]");
  mma.add_option("vectors", arguments.files, "FILE.csv, with columns a, b and c")
      ->type_name("")
      ->expected(1)
      ->required();
  mma.add_option("--types", arguments.mma_types, "Those of the factors and of the sum")
      ->type_name("IN:OUT")
      ->required();
  mma.add_option("--instruction", arguments.mma_instruction,
                 "Whose rule applies [mma; wgmma for fp8 with fp32 sums]")
      ->type_name("")
      ->transform(CLI::IsMember({"mma", "wmma", "wgmma"}, CLI::ignore_case));

  CLI::App& compile =
      add_command(app, "compile", "Compile a workload to a program that 'run' takes",
                  "compile model.onnx --dim batch=8 -o model.elf", arguments);
  add_workload_options(compile, arguments.workload);
  compile.add_option("-o,--output", arguments.program_file, "The program to write")
      ->type_name("FILE.elf");
  add_slice_options(compile, arguments.slice);
  compile.add_option("--faults", arguments.faults, "Route around this file's dead chips and links")
      ->type_name("FILE")
      ->needs("--slice");
  compile.add_flag("--timing-only", arguments.workload.timing_only,
                   "Leave out the weights that no address depends on");
  compile.add_flag(
      "--listing", arguments.workload.wants_listing,
      "Print the graph, and each kernel's tiles, buffers and VPU code; for a GPU, the PTX");

  CLI::App& platforms =
      add_command(app, "platforms", "List the presets, or show one platform's keys",
                  "platforms tpu-v4 --set mxu.rows=256", arguments);
  platforms.add_option("name", arguments.platform, "A preset or a platform file")
      ->type_name("")
      ->excludes("--platform");
  const CLI::App& operators = add_command(app, "operators", "List the ONNX operators that run",
                                          "operators --json -", arguments);

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    flush_standard_output();
    return kDone;
  } catch (const CLI::ParseError& error) {
    throw InputError("{}; see --help", error.what());
  }
  const std::vector<std::pair<const CLI::App*, std::function<ExitCode(Arguments&)>>> commands = {
      {&run, run_command},
      {&sweep, sweep_command},
      {&explain, explain_command},
      {&validate, validate_command},
      {&compare, compare_command},
      {&compile, compile_command},
      {&cosim, cosim_command},
      {&memory, memory_command},
      {&campaign, campaign_command},
      {&network, network_command},
      {&pod, pod_command},
      {&pci, pci_command},
      {&registers, registers_command},
      {&mma, mma_command},
      {&platforms, platforms_command},
      {&operators, operators_command}};
  std::vector<std::string> names;
  for (const auto& [command, carry_out] : commands) {
    names.push_back(command->get_name());
    if (!command->parsed()) continue;
    arguments.given_options = given_options(*command);
    reserve_named_outputs(arguments);
    for (const std::string& file : arguments.plugins) load_plugin(file);
    if (!instead) return carry_out(arguments);
    instead(arguments);
    return kDone;
  }
  throw InputError("give a command, one of {}; see --help", fmt::join(names, ", "));
}

}  // namespace tvp
