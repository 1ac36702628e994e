#include <malloc.h>

#include <CLI/CLI.hpp>
#include <systemc>

#include "support/input_error.h"
#include "support/text.h"
#include "tools/cli/commands.h"

namespace tvp {
namespace {

// CLI11 alone would read -1 as the largest unsigned number.
std::string check_count(const std::string& text) {
  return parse_integer(text).value_or(-1) >= 0 ? ""
                                               : "'" + text + "' is not a whole number from 0 up";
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
  command.add_option("-p,--platform", arguments.platform, "A preset or a platform file [tpu-v4]")
      ->type_name("NAME|FILE");
  add_repeated(command, "--set", arguments.overrides, "KEY=VALUE", "Override a platform key");
  command.add_option("--json", arguments.json, "Write the result as JSON; - is standard output")
      ->type_name("FILE");
  command.add_option("--seed", arguments.seed, "Seed of all that is random [1]")
      ->type_name("N")
      ->check(check_count);
  return command;
}

void add_workload_options(CLI::App& command, WorkloadOptions& options) {
  command
      .add_option("workload", options.workload, "MODEL.onnx, gemm:MxNxK or a compiled PROGRAM.elf")
      ->type_name("")
      ->required();
  add_repeated(command, "--input", options.inputs, "NAME=FILE", "An input, as .npy or ONNX .pb");
  add_repeated(command, "--dim", options.dims, "NAME=N", "The size of a symbolic dimension");
  add_repeated(command, "--dump-tensor", options.dumped_tensors, "NAME",
               "Make an intermediate tensor an output too");
  command
      .add_option("--precision", options.precision, "How floats are stored and multiplied [bf16]")
      ->type_name("")
      ->transform(CLI::IsMember({"bf16", "mixed", "fp32", "int8"}, CLI::ignore_case));
}

void add_cosim_options(CLI::App& command, CosimOptions& options) {
  command
      .add_option("--compare", options.compare,
                  "Check the RTL's values and cycles, or its values at any latency [cycles]")
      ->type_name("")
      ->transform(CLI::IsMember({"cycles", "values"}, CLI::ignore_case));
  command
      .add_option("--waves", options.waves,
                  "Write the RTL's waves around a mismatch, or of the start")
      ->type_name("FILE.fst|FILE.vcd");
  command
      .add_option("--dump-vectors", options.vector_folder,
                  "Write weights, rows and expected results there, for $readmemh")
      ->type_name("DIR");
}

int dispatch(int argc, char** argv) {
  Arguments arguments;
  for (int i = 0; i < argc; ++i)
    arguments.cosim.command_line += (i == 0 ? "" : " ") + shell_quoted(argv[i]);
  CLI::App app("A SystemC virtual platform of AI accelerators: values and cycles from one run.",
               "tensorvp");
  app.set_version_flag("--version", TVP_VERSION);
  app.require_subcommand(0, 1);

  CLI::App& run = add_command(app, "run", "Run a workload on a simulated chip",
                              "run model.onnx --input x=x.npy --outputs out -p tpu-v5e", arguments);
  add_workload_options(run, arguments.workload);
  run.add_option("--outputs", arguments.outputs, "Write the outputs there, as .npy")
      ->type_name("DIR");
  run.add_flag("--timing-only", arguments.timing_only, "Skip the values; the cycles are the same");
  run.add_option("--max-cycles", arguments.max_cycles, "Fail if the run takes longer")
      ->type_name("N")
      ->check(check_count);

  add_cosim_options(run, arguments.cosim);
  run.add_option("--dump-layer", arguments.dumped_layer,
                 "The layer whose vectors are written [the first that multiplies]")
      ->type_name("NAME")
      ->needs("--dump-vectors");

  CLI::App& cosim =
      add_command(app, "cosim", "Check the RTL against the model, with corner cases and coverage",
                  "cosim --vectors 100000 --seed 7 --waves tile.fst", arguments);
  cosim.add_option("--vectors", arguments.vectors, "Rows to compare [20000]")
      ->type_name("N")
      ->check(check_count);
  add_cosim_options(cosim, arguments.cosim);

  CLI::App& compile =
      add_command(app, "compile", "Compile a workload to a program that 'run' takes",
                  "compile model.onnx --dim batch=8 -o model.elf", arguments);
  add_workload_options(compile, arguments.workload);
  compile.add_option("-o,--output", arguments.program_file, "The program to write")
      ->type_name("FILE.elf");
  compile.add_flag("--listing", arguments.listing,
                   "Print the graph, and each kernel's tiles, buffers and VPU code");

  CLI::App& platforms =
      add_command(app, "platforms", "List the presets, or show one platform's keys",
                  "platforms tpu-v4 --set mxu.rows=256", arguments);
  platforms.add_option("name", arguments.platform, "A preset or a platform file")->type_name("");
  add_command(app, "operators", "List the ONNX operators that run", "operators --json -",
              arguments);

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    throw InputError("{}; see --help", error.what());
  }
  require(!app.get_subcommands().empty(),
          "give a command: run, compile, cosim, platforms or operators; see --help");
  if (run.parsed()) return run_command(arguments);
  if (cosim.parsed()) return cosim_command(arguments);
  if (compile.parsed()) return compile_command(arguments);
  return platforms.parsed() ? platforms_command(arguments) : operators_command(arguments);
}

}  // namespace
}  // namespace tvp

int sc_main(int argc, char** argv) {
  try {
    return tvp::dispatch(argc, argv);
  } catch (const tvp::InputError& error) {
    tvp::tell("error", error.what());
  } catch (const std::bad_alloc&) {
    tvp::tell("error", "the host is out of memory; --timing-only needs far less");
  } catch (const std::filesystem::filesystem_error& error) {
    tvp::tell("error", error.what());
  } catch (const std::exception& error) {
    tvp::tell("internal error", error.what());
    return tvp::kSystemFailed;
  }
  return tvp::kBadInput;
}

int main(int argc, char** argv) {
  setenv("SC_COPYRIGHT_MESSAGE", "DISABLE", 1);
  // Tiles come and go by the thousand. Keeping their memory saves a page fault for each 4 KiB.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 256 << 20);
  return sc_core::sc_elab_and_sim(argc, argv);
}
