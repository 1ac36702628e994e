#pragma once

#include "runtime/workload/workload.h"

namespace tvp {

bool is_llm_job(const std::string& workload);

// Unless `is_split_given`, it chooses how the slice shares the job. The slice, which may be null,
// must outlive the program. Throws InputError.
Workload prepare_llm(const WorkloadOptions& options, const Platform& platform, Slice* slice,
                     bool is_split_given, bool timing_only);

}  // namespace tvp
