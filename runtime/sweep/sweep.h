#pragma once

#include "runtime/report/json.h"
#include "runtime/sweep/sweep_options.h"

namespace tvp {

// Is handed a finished sweep, and commits its files. `simulate_seconds` are the host's.
using SweepDelivery = std::function<void(OutputFiles& files, Json json, const std::string& text,
                                         double simulate_seconds)>;

// Runs each point in a process of its own, but for those that the journal of an earlier start has.
// The journal goes once `deliver` has returned. Under MPI, only rank 0 delivers. A point that fails
// is a row with an error. Throws InputError.
void sweep(const SweepOptions& options, const RunListener& listener, const SweepDelivery& deliver);

}  // namespace tvp
