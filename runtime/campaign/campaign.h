#pragma once

#include <array>
#include <vector>

#include "runtime/run/run_options.h"

namespace tvp {

enum class Outcome : std::uint8_t { kMasked, kCorrected, kDetected, kSilentlyWrong };
inline constexpr std::array<const char*, 4> kOutcomeNames = {"masked", "corrected", "detected",
                                                             "silently_wrong"};

struct Trial {
  Outcome outcome;
  double error;  // the largest relative L2 distance of an output from the run without faults
  std::uint64_t fault_seed = 0;
};

struct CampaignOptions {
  std::uint64_t trials = 100;
  double tolerance = 0;  // 0: every byte must be the same
};

struct Campaign {
  std::string platform;
  std::vector<Trial> with_ecc, without_ecc;
  std::vector<std::string> notes;
  double compile_seconds = 0, simulate_seconds = 0;
};

// Runs each trial in a process of its own, `jobs` at a time. Of `run` it takes the platform, the
// workload and the faults. Throws InputError.
Campaign run_campaign(const RunOptions& run, const CampaignOptions& options, std::size_t jobs,
                      const RunListener& listener);

// Wilson's 95% interval for a share.
std::pair<double, double> confidence_interval(std::uint64_t count, std::uint64_t trials);

}  // namespace tvp
