#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "support/arithmetic.h"
#include "testbench/fold.h"

namespace tvp::cosim {

// The first step down a column in which design and model part. It has one product for each that a
// rounding takes.
struct WrongStep {
  std::size_t row;
  std::vector<std::uint16_t> operands, weights;
  std::uint32_t sum, model, design;
};

struct WrongResult {
  Fold fold;  // with the failing row alone
  std::size_t column, lane;
  Cycles entered;
  std::uint32_t model, design;
  std::optional<WrongStep> step = std::nullopt;
  std::string why_no_step = {};
};

struct Mismatch {
  std::string what;
  Cycles cycle;
  std::optional<WrongResult> result = std::nullopt;  // none if only the timing or order is wrong

  std::string message() const { return "mismatch on cycle " + std::to_string(cycle) + ": " + what; }
};

}  // namespace tvp::cosim
