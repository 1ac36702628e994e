#pragma once

#include <array>
#include <vector>

#include "platforms/simulation.h"
#include "runtime/workload/inputs.h"

namespace tvp {

enum class Outcome : std::uint8_t { kMasked, kCorrected, kDetected, kSilentlyWrong };
inline constexpr std::array<const char*, 4> kOutcomeNames = {"masked", "corrected", "detected",
                                                             "silently_wrong"};

struct Trial {
  Outcome outcome;
  double error;  // the largest relative L2 distance of an output from the run without faults
};

struct Campaign {
  const Program& program;
  const NamedTensors& inputs;
  std::vector<PlannedFault> faults;
  std::uint64_t trials;
  std::uint64_t seed;
  double tolerance;  // 0: every byte must be the same
  std::uint64_t jobs;

  // Campaigns with neighbouring seeds share no trials.
  std::uint64_t seed_of(std::uint64_t trial) const;
  std::vector<Trial> run(const ChipConfig& chip, const std::function<void()>& on_trial) const;
};

// Wilson's 95% interval for a share.
std::pair<double, double> confidence_interval(std::uint64_t count, std::uint64_t trials);

}  // namespace tvp
