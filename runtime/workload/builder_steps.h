// What the builders of several kinds of workload share. Each may throw InputError.
#pragma once

#include "compiler/compiler.h"
#include "runtime/workload/build_executable.h"

namespace tvp {

Precision precision_named(const std::string& name);
// int8 and fp8, which only say what the MXUs multiply.
bool is_product_precision(const std::string& name);

void refuse_onnx_options(const WorkloadOptions& options);
void refuse_inputs_of_job(const WorkloadOptions& options);

// For a model, which --parallel splits, and for a workload that uses all chips in its own way.
std::optional<Slice> slice_for_model(const WorkloadOptions& options, const Platform& platform);
std::optional<Slice> slice_used_whole(const WorkloadOptions& options, const Platform& platform,
                                      bool needs_links);

// They point to the executable's slice and listing.
CompileOptions compile_options_for(const WorkloadOptions& options, Precision precision,
                                   Executable& executable);
// Compiles the graph for the executable's slice, and makes that its program.
void compile_model(Graph& graph, const std::string& precision, const WorkloadOptions& options,
                   const Platform& platform, Executable& executable);

bool is_job_of_kind(const std::string& workload, std::string_view kind);
WorkloadKnobs inspect_job(const std::string& file);

// Lists a GPU's outputs and kernels in the executable's program.
void describe_gpu_code(Executable& executable);

}  // namespace tvp
