#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "compiler/frontends/llm/job_program.h"
#include "compiler/tpu/collectives/collective_program.h"
#include "compiler/tpu/collectives/slice.h"
#include "platforms/platform.h"
#include "platforms/simulation.h"
#include "tools/report/host_usage.h"

namespace tvp {

struct LayerReport {
  const Layer* layer;
  LayerCounters counters;
  // From the end of the layer before. The layers add up to the run.
  Cycles cycles;
  double utilisation;      // useful multiply-adds, as a share of the MXUs' peak
  std::string_view bound;  // mxu, vpu, sparsecore, hbm, dma or ici
  Tally<Activity> time;    // of its leading unit; it adds up to `cycles`
};

struct RunReport {
  const Platform& platform;
  const std::string& workload;
  const Program& program;
  const RunResult& result;
  bool timing_only;
  std::vector<std::string> output_files;  // empty if none were written
  std::vector<std::string> notes;
  HostUsage host;
  const Slice* slice = nullptr;
  std::optional<CollectiveCall> collective = std::nullopt;
  std::vector<std::string> overrides = {};
  std::optional<llm::JobFacts> llm = std::nullopt;

  double seconds() const {
    return static_cast<double>(result.cycles) / static_cast<double>(platform.chip.clock);
  }
  std::vector<LayerReport> layers() const;
  std::uint64_t instructions() const;  // of all scalar cores
  std::size_t chips() const {
    return slice == nullptr ? 1 : slice->topology.working_nodes().size();
  }
};

std::string run_text(const RunReport& report);
// In the columns of SCALE-Sim's COMPUTE_REPORT.csv, and then some of our own.
void write_layers_csv(const RunReport& report, std::ostream& out);
std::string firmware_text(const RunReport& report);
nlohmann::ordered_json run_json(const RunReport& report);

}  // namespace tvp
