#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "models/fabric/fabric_config.h"
#include "models/fabric/lattice.h"

namespace tvp {

// Times are in seconds.
struct PodJob {
  std::string name;
  Lattice slice;
  double arrival = 0;
  double duration = 0;
};

struct CubeFailure {
  int cube;
  double at;
  double repair;
};

// What a pod is asked to do, and what goes wrong meanwhile.
struct PodPlan {
  std::vector<PodJob> jobs;
  std::vector<CubeFailure> failures;
  double checkpoint = 0;  // between a job's checkpoints; 0 if it loses no work
  // Each cube also fails at random times, if this is not 0.
  double mean_time_to_failure = 0;
  double repair = 0;
};

// docs/pods.md has the format. Throws InputError.
PodPlan read_pod_plan(const std::filesystem::path& path, const IciConfig& ici, const PodConfig& pod,
                      std::uint64_t seed);

}  // namespace tvp
