#pragma once

#include <set>

#include "runtime/run/run_options.h"

namespace tvp {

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
};

}  // namespace tvp
