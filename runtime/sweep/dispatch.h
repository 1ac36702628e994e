#pragma once

#include <vector>

#include "runtime/sweep/cluster.h"
#include "support/forked_jobs.h"

namespace tvp {

// Rank 0, or a process alone: runs the points here, `at_once` at a time, and gives one to each rank
// that asks.
void lead_sweep(const std::vector<std::size_t>& points, ForkedJobs& jobs, std::size_t at_once,
                Cluster* cluster, const std::function<void(const ForkedJobs::Ended&)>& on_result);

// Any other rank.
void follow_sweep(ForkedJobs& jobs, std::size_t at_once, Cluster& cluster);

}  // namespace tvp
