#pragma once

#include "runtime/report/json.h"
#include "runtime/run/run_options.h"

namespace tvp {

struct ValidateOptions {
  std::string programs;             // a folder
  std::vector<std::string> fitted;  // patterns of the names of rows
};

struct Validation {
  Json json;
  double simulate_seconds = 0;  // of the host
};

// Simulates each row of the files in a process of its own, `jobs` at a time. Of the options it
// takes the platform, its overrides and the precision. Throws InputError.
Validation validate(const std::vector<std::string>& files, const ValidateOptions& own,
                    const RunOptions& options, std::size_t jobs, const RunListener& listener);

}  // namespace tvp
