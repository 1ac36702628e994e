#pragma once

#include "platforms/platform.h"
#include "runtime/files/workload_options.h"
#include "runtime/session/executable.h"

namespace tvp {

// Reads a workload of any kind, and compiles it for the platform. Throws InputError.
Executable build_executable(const WorkloadOptions& options, const Platform& platform);

// What a sweep may vary in a workload.
struct WorkloadKnobs {
  std::vector<std::string> dims, job_fields;
  std::vector<std::string> files;  // that a job names
};

// Reads it, and compiles nothing. Throws InputError.
WorkloadKnobs inspect_workload(const std::string& name);

}  // namespace tvp
