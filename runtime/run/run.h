#pragma once

#include "runtime/report/json.h"
#include "runtime/run/run_options.h"
#include "runtime/session/result.h"
#include "support/output_files.h"

namespace tvp {

struct RunOutcome {
  Result result;  // Report(result) gives the other forms of the report
  Json json;
  std::string text;
};

// Before any work: refuses the files that the options name if they could not be written after it.
// Throws OutputError.
void reserve_run_outputs(const RunOptions& options);

// All that `tensorvp run` does: reads the platform and the workload, compiles, simulates and
// reports. It has a Session, so a process can do it once. The files that the options name are added
// to `files`, and appear when the caller commits those. A failure of the simulated system is in the
// result, and bad input throws InputError. The host has spent `seconds_before` on getting here.
RunOutcome run(const RunOptions& options, OutputFiles& files, const RunListener& listener = {},
               double seconds_before = 0);

}  // namespace tvp
