#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "compiler/compiler.h"
#include "compiler/frontends/llm/job_program.h"
#include "compiler/tpu/collectives/collective_program.h"
#include "platforms/platform.h"
#include "runtime/workload/inputs.h"

namespace tvp {

inline const std::vector<std::string> kPrecisions = {"declared", "bf16", "mixed", "fp32",
                                                     "int8",     "fp8",  "fp16"};

// What the command line says about a workload.
struct WorkloadOptions {
  std::string workload;
  std::vector<std::string> inputs;  // NAME=FILE
  std::vector<std::string> dims;    // NAME=N
  std::vector<std::string> dumped_tensors;
  std::string precision;  // empty if it was not given
  std::uint64_t seed = 1;
  std::map<std::string, std::string> job_fields;  // new values, by dotted path
};

struct Workload {
  Program program;
  NamedTensors inputs;  // those that were given
  std::vector<std::string> notes;
  double compile_seconds = 0;
  std::optional<CollectiveCall> collective = std::nullopt;
  std::optional<llm::JobFacts> llm = std::nullopt;
};

Precision precision_named(const std::string& name);
bool is_collective(const std::string& workload);
bool is_job_file(const std::string& workload);

void require_onnx_options_unused(const WorkloadOptions& options);
void require_tpu_precision(const WorkloadOptions& options);

// What a sweep may vary in a workload.
struct WorkloadKnobs {
  std::vector<std::string> dims, job_fields;
  std::vector<std::string> files;  // that a job names
};

// Reads it, and no more. Throws InputError.
WorkloadKnobs inspect_workload(const std::string& name);

// Reads a model, a job, a topology, a `gemm:`, a collective or a compiled program, and makes sure
// it can run on the platform. `compile_options.precision` is set from `options`.
Workload prepare_workload(const WorkloadOptions& options, const Platform& platform,
                          CompileOptions compile_options);

// M, N and K if it is a `gemm:`, or else nothing. Throws InputError.
Shape gemm_sizes(const std::string& workload);
// Those of --input.
NamedTensors read_inputs(const WorkloadOptions& options);

// The graph of `gemm:MxNxK`, given what follows the colon.
void add_gemm(Graph& graph, std::string_view sizes, bool is_int8);

}  // namespace tvp
