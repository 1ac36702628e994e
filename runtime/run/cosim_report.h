#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "testbench/bench.h"
#include "testbench/functional_coverage.h"
#include "testbench/mismatch.h"

namespace tvp {

// The lines that follow the one-line message. `replay` is a shell command.
std::string mismatch_text(const cosim::Mismatch& mismatch, const std::string& replay);

// "... agree with the model in value", and whether in cycle too, or why not.
std::string agreement_text(std::uint64_t macs, bool compared_cycles, cosim::Compare asked);

// macs_compared, cycles_compared and mismatches, and the mismatch if there is one.
nlohmann::ordered_json comparison_json(std::uint64_t macs, bool compared_cycles,
                                       const std::optional<cosim::Mismatch>& mismatch,
                                       const std::string& replay);

double share_hit(const std::vector<cosim::CoverageGroup>& groups);
std::string coverage_text(const std::vector<cosim::CoverageGroup>& functional,
                          const std::vector<cosim::CoverageGroup>& code);
nlohmann::ordered_json coverage_json(const std::vector<cosim::CoverageGroup>& groups);

}  // namespace tvp
