#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "testbench/design.h"
#include "testbench/functional_coverage.h"

namespace tvp::cosim {

// Verilator's "line" and "toggle" points, each merged over all instances of its module. A design
// that was built without them has none.
class CodeCoverage {
 public:
  // Toggles count from here on: leaving the random start is none.
  explicit CodeCoverage(Design& design) : design_(design), toggles_before_(counts()["toggle"]) {}

  std::vector<CoverageGroup> groups();

 private:
  using Counts = std::map<std::string, std::int64_t>;  // by point

  std::map<std::string, Counts> counts() const;

  Design& design_;
  Counts toggles_before_;
};

}  // namespace tvp::cosim
