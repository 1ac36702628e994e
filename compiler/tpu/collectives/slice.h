#pragma once

#include "models/fabric/topology.h"

namespace tvp {

// The chips that a workload runs on.
struct Slice {
  Topology topology;
  // The ways in which a model's batch and its weights are split.
  int data = 1, tensor = 1;
  bool shards_weights = false;  // over the data groups
};

}  // namespace tvp
