#pragma once

#include <set>

#include "runtime/run/run_options.h"

namespace tvp {

struct RunOutcome;

// The options of `tensorvp sweep`.
struct SweepOptions {
  RunOptions run;  // what all points share; its `csv` and `html` are the sweep's own
  std::vector<std::string> workloads;
  std::vector<std::string> varied;  // KEY=A,B,C
  std::string points;               // a CSV file
  std::string json;                 // where the caller will write that, to name the journal
  std::uint64_t jobs = 0;           // at a time; 0 for the host's cores
  // The long names of the options that the user gave, since a varied key must not replace one.
  std::set<std::string> given_options;

  bool computes_values = false;  // even where no figure or file needs them
  // Is handed each point's whole outcome, in that point's own process. A journal cannot keep those,
  // nor can they reach the caller from another rank, so such a sweep has no journal and no MPI.
  std::function<void(std::size_t number, const RunOutcome& outcome)> on_point = nullptr;
};

}  // namespace tvp
