#pragma once

#include <array>
#include <nlohmann/json_fwd.hpp>

#include "models/common/counters.h"
#include "platforms/platform.h"

// First-order energy and area, from the platform's tables. docs/energy.md has the method.
namespace tvp {

struct RunReport;

// A quantity for each part of a chip.
struct ByPart {
  enum Part : std::uint8_t { kMxu, kVpu, kSparseCore, kScalar, kVmem, kCmem, kHbm, kIci, kOther };
  static constexpr auto kNames = std::to_array<const char*>(
      {"mxu", "vpu", "sparsecore", "scalar", "vmem", "cmem", "hbm", "ici", "other"});

  std::array<double, kNames.size()> of{};

  double total() const;
  nlohmann::ordered_json json() const;
};

ByPart area_mm2(const Platform& platform);
ByPart static_watts(const Platform& platform);
ByPart joules_of(const Tally<Event>& events, const EnergyTable& table);

struct RunEnergy {
  explicit RunEnergy(const RunReport& report);

  double total() const { return dynamic.total() + idle.total(); }
  // Static energy and the scalar cores' go by time.
  double of_layer(const LayerCounters& counters, Cycles cycles) const;
  double of_unit(const std::string& name, const UnitCounters& counters) const;

  ByPart dynamic, idle;

 private:
  const EnergyTable& table_;
  double per_cycle_ = 0, per_byte_hop_ = 0;
};

}  // namespace tvp
