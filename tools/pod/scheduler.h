#pragma once

#include <optional>
#include <vector>

#include "tools/pod/placement.h"
#include "tools/pod/pod_plan.h"

namespace tvp {

struct JobOutcome {
  std::optional<double> start, end;
  std::uint64_t restarts = 0;
  // Where it ran last.
  std::vector<int> cubes;
  std::vector<OpticalPod::Circuit> circuits;
};

// Shares count over all cubes, from time 0 until the last job ends or is given up.
struct PodOutcome {
  std::vector<JobOutcome> jobs;
  double seconds = 0;
  double utilisation = 0;  // held by jobs
  double goodput = 0;      // on work that was kept
  double fragmentation = 0;
  double mean_wait = 0;
  std::uint64_t finished = 0, restarts = 0, failures = 0;
};

// Jobs start in order of arrival, but one that does not fit lets later ones pass. A job whose cube
// fails goes back to its last checkpoint, and keeps its place in that order.
PodOutcome schedule_jobs(const PodPlan& plan, const PodConfig& pod, Placement& placement,
                         std::uint64_t seed, bool keeps_circuits);

}  // namespace tvp
