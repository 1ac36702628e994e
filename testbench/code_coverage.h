#pragma once

#include <vector>

#include "testbench/design.h"
#include "testbench/functional_coverage.h"

namespace tvp::cosim {

// Verilator's "line" and "toggle" points, each merged over all instances of its module. Empty for a
// design that was built without them.
std::vector<CoverageGroup> code_coverage_of(Design& design);

}  // namespace tvp::cosim
