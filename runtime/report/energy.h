#pragma once

#include <string_view>
#include <vector>

#include "runtime/report/json.h"
#include "runtime/session/result.h"

// First-order energy and area, from the platform's tables. docs/energy.md has the method.
namespace tvp {

// A quantity for each part of a chip. A TPU and a GPU each have their own list of parts.
class ByPart {
 public:
  explicit ByPart(const Platform& platform);

  double& operator[](std::string_view part);
  void scale(double factor);
  double total() const;
  Json json() const;

 private:
  std::span<const std::string_view> names_;
  std::vector<double> amounts_;
};

ByPart area_mm2(const Platform& platform);
ByPart static_watts(const Platform& platform);

// The joules of one launch, on all its chips.
class EnergyAccount {
 public:
  // The result must outlive it.
  explicit EnergyAccount(const Result& result);

  double total() const { return dynamic.total() + idle.total(); }
  // A layer's share of the static energy, and of the scalar cores', goes by its cycles.
  double of_layer(std::size_t layer, Cycles cycles) const;
  // Of a TPU's unit.
  double of_unit(const std::string& name, const UnitCounters& counters) const;

  ByPart dynamic, idle;

 private:
  // What the layer's own counters account for.
  void add_layer(std::size_t layer, ByPart& joules) const;

  const Result& result_;
  double per_cycle_ = 0, per_byte_hop_ = 0;
};

}  // namespace tvp
