#pragma once

#include <ctime>
#include <nlohmann/json_fwd.hpp>
#include <set>
#include <string>
#include <vector>

#include "runtime/campaign/campaign.h"
#include "runtime/report/host_usage.h"
#include "runtime/run/run_options.h"
#include "runtime/sweep/sweep_options.h"
#include "runtime/validate/validate.h"
#include "support/forked_jobs.h"
#include "support/output_files.h"
#include "support/stopwatch.h"

namespace tvp {

enum ExitCode : std::uint8_t { kDone = 0, kSystemFailed = 1, kBadInput = 2 };

struct MemoryOptions {
  std::string trace;
  std::string pattern;
  std::string load;
  std::uint64_t requests = 0;  // 0 if it was not given, as is the next
  std::uint64_t request_bytes = 0;
};

struct NetworkOptions {
  std::string topology = "torus";
  std::string shape;
  std::string traffic = "uniform";
  std::string load;
  std::uint64_t cycles = 0;
};

struct PodOptions {
  std::string jobs;
  bool lists_circuits = false;
};

struct RegisterOptions {
  std::string format;
  std::string view;
};

struct PciOptions {
  std::string socket;
  std::string program;
};

// Everything that the command line can say. The other commands share many options with `run`.
struct Arguments : RunOptions {
  std::set<std::string> given_options;  // by their long names, as in "--seed"
  std::vector<std::string> plugins;
  std::string json;
  std::uint64_t jobs = 0;  // 0 if it was not given

  std::uint64_t& seed = workload.seed;
  SliceOptions& slice = workload.slice;
  std::string& faults = slice.faults;

  std::uint64_t vectors = 0;  // for `cosim`, as are the next two
  std::string block, replay;
  bool doubles_assumptions = false;  // for `explain`
  MemoryOptions memory;
  CampaignOptions campaign;
  NetworkOptions network;
  PodOptions pod;
  PciOptions pci;
  RegisterOptions registers;
  SweepOptions sweep;
  ValidateOptions validation;
  std::vector<std::string> files;  // for `validate`, `compare` and `mma`
  std::string mma_types, mma_instruction;
  std::string program_file;

  Stopwatch since_main;
  // Loading the shared libraries, which keeps the processor busy throughout.
  double seconds_before_main = static_cast<double>(std::clock()) / CLOCKS_PER_SEC;

  double seconds_so_far() const { return seconds_before_main + since_main.seconds(); }
  // The time that was neither compiling nor simulating counts as loading.
  HostUsage usage(double compile_seconds, double simulate_seconds) const {
    return host_usage(seconds_so_far() - compile_seconds - simulate_seconds, compile_seconds,
                      simulate_seconds);
  }
  std::size_t jobs_at_once() const { return jobs > 0 ? jobs : usable_cores(); }
  SweepOptions sweep_options() const {
    SweepOptions options = sweep;
    options.run = static_cast<const RunOptions&>(*this);
    options.json = json;
    options.jobs = jobs;
    options.given_options = given_options;
    return options;
  }
};

// Reads the command line, and runs its command, or hands the arguments to `instead`.
int dispatch(int argc, const char* const* argv,
             const std::function<void(const Arguments&)>& instead = nullptr);

// Each throws InputError.
ExitCode run_command(const Arguments& arguments);
ExitCode sweep_command(const Arguments& arguments);
ExitCode explain_command(const Arguments& arguments);
ExitCode validate_command(const Arguments& arguments);
ExitCode compare_command(const Arguments& arguments);
ExitCode compile_command(const Arguments& arguments);
ExitCode cosim_command(const Arguments& arguments);
ExitCode memory_command(const Arguments& arguments);
ExitCode campaign_command(const Arguments& arguments);
ExitCode network_command(const Arguments& arguments);
ExitCode pod_command(const Arguments& arguments);
ExitCode pci_command(const Arguments& arguments);
ExitCode registers_command(const Arguments& arguments);
ExitCode mma_command(const Arguments& arguments);
ExitCode platforms_command(const Arguments& arguments);
ExitCode operators_command(const Arguments& arguments);
// `tensorvp worker SOCKET` is for the Python package, so --help does not list it.
ExitCode worker_command(std::string_view socket);

// Ends a command: its files appear, with the JSON if that was asked for, and its text is printed
// unless the JSON takes standard output.
void deliver(const Arguments& arguments, OutputFiles& files, const nlohmann::ordered_json& json,
             const std::string& text);

// Throws InputError if anything that was printed has not arrived.
void flush_standard_output();

// To standard error, as "tensorvp: kind: message".
void tell(std::string_view kind, std::string_view message);

}  // namespace tvp
