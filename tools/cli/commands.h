#pragma once

#include <ctime>
#include <nlohmann/json_fwd.hpp>
#include <set>
#include <string>
#include <vector>

#include "platforms/platform.h"
#include "runtime/workload/slice_options.h"
#include "runtime/workload/workload.h"
#include "support/forked_jobs.h"
#include "support/output_files.h"
#include "support/stopwatch.h"
#include "tools/cli/cosim_options.h"
#include "tools/report/host_usage.h"

namespace tvp {

enum ExitCode : std::uint8_t { kDone = 0, kSystemFailed = 1, kBadInput = 2 };

struct MemoryOptions {
  std::string trace;
  std::string pattern;
  std::string load;
  std::uint64_t requests = 0;  // 0 if it was not given, as is the next
  std::uint64_t request_bytes = 0;
};

struct CampaignOptions {
  std::uint64_t trials = 100;
  double tolerance = 0;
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

struct DebugOptions {
  std::vector<std::string> dumps;  // PLACE=FILE
  std::string uart_input;
  std::optional<std::uint16_t> gdb_port;
  std::string log;
  std::string log_file;
  bool checks_hazards = false;
};

struct SweepOptions {
  std::vector<std::string> workloads;
  std::vector<std::string> varied;  // KEY=A,B,C
  std::string points;
};

// Everything that the command line can say.
struct Arguments {
  std::set<std::string> given_options;  // by their long names, as in "--seed"
  std::string platform;                 // empty if it was not given
  std::vector<std::string> overrides;
  std::string json, csv, html, trace;
  std::uint64_t jobs = 0;  // 0 if it was not given

  WorkloadOptions workload;
  std::uint64_t& seed = workload.seed;
  std::string outputs;
  bool timing_only = false;
  Cycles max_cycles = kNever;

  std::string dumped_layer;
  CosimOptions cosim;
  DebugOptions debug;
  std::uint64_t vectors = 20000;
  SliceOptions slice;
  std::string& faults = slice.faults;
  std::optional<std::uint64_t> fault_seed;
  std::string memory_trace;
  bool checks_memory = false;
  MemoryOptions memory;
  CampaignOptions campaign;
  NetworkOptions network;
  PodOptions pod;
  SweepOptions sweep;
  std::vector<std::string> files;  // for `validate`, `compare` and `mma`
  std::string mma_types, mma_instruction;

  std::string program_file;
  bool listing = false;

  Stopwatch since_main;
  // Loading the shared libraries, which keeps the processor busy throughout.
  double seconds_before_main = static_cast<double>(std::clock()) / CLOCKS_PER_SEC;

  HostUsage usage(double compile_seconds, double simulate_seconds) const {
    return host_usage(seconds_before_main + since_main.seconds(), compile_seconds,
                      simulate_seconds);
  }
  std::size_t jobs_at_once() const { return jobs > 0 ? jobs : usable_cores(); }
  Platform chosen_platform() const {
    return load_platform(platform.empty() ? std::string(kDefaultPlatform) : platform, overrides);
  }
};

// Reads the command line, and runs its command.
int dispatch(int argc, char** argv);

// Each throws InputError.
ExitCode run_command(const Arguments& arguments);
ExitCode sweep_command(Arguments& arguments);
ExitCode validate_command(const Arguments& arguments);
ExitCode compare_command(const Arguments& arguments);
ExitCode compile_command(const Arguments& arguments);
ExitCode cosim_command(const Arguments& arguments);
ExitCode memory_command(const Arguments& arguments);
ExitCode campaign_command(const Arguments& arguments);
ExitCode network_command(const Arguments& arguments);
ExitCode pod_command(const Arguments& arguments);
ExitCode mma_command(const Arguments& arguments);
ExitCode platforms_command(const Arguments& arguments);
ExitCode operators_command(const Arguments& arguments);

struct RunOutcome {
  nlohmann::ordered_json json;
  std::string text;
};

// All of `run` but the delivery.
RunOutcome run_workload(const Arguments& arguments, OutputFiles& files);
RunOutcome run_on_gpu(const Arguments& arguments, const Platform& platform, OutputFiles& files);

// Ends a command: its files appear, with the JSON if that was asked for, and its text is printed
// unless the JSON takes standard output.
void deliver(const Arguments& arguments, OutputFiles& files, const nlohmann::ordered_json& json,
             const std::string& text);

// Throws InputError if anything that was printed has not arrived.
void flush_standard_output();

// To standard error, as "tensorvp: kind: message".
void tell(std::string_view kind, std::string_view message);

}  // namespace tvp
