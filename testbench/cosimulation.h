#pragma once

#include <memory>
#include <optional>
#include <string>

#include "models/tpu/chip_config.h"
#include "models/tpu/mxu/array_backend.h"
#include "testbench/debug.h"
#include "testbench/vector_files.h"

namespace tvp::cosim {

Features features_of(const MxuConfig& config);
// Makes designs of the wanted size. Throws InputError if the design has another.
DesignFactory designs_of(const Features& wanted);
// Whether the platform's array loads weights and gives results as fast as a plain systolic array,
// which is the timing that the bench holds a design to.
bool has_systolic_timing(const MxuConfig& config);

// The arrays of a chip's MXUs, when they are RTL or their vectors are wanted. Each command runs
// until its last row has left, so one design serves them all.
class Cosimulation : public ArrayBackend {
 public:
  struct Options {
    std::optional<Compare> compare;  // none: the model computes
    std::string waves;
    std::optional<std::uint32_t> dumped_layer;
  };

  Cosimulation(const MxuConfig& config, Options options);

  Cycles multiply(const ArrayWork& work) override;

  std::uint64_t macs_compared() const { return macs_compared_; }
  // Whether the design ran, and was held to the platform's cycles with nothing added or subtracted.
  bool compared_cycles() const;
  const std::optional<Mismatch>& mismatch() const { return mismatch_; }
  const VectorFiles& vectors() const { return vectors_; }

 private:
  void dump(const ArrayWork& work);
  void record(const ArrayWork& work, const BenchOptions& bench) const;
  void check_supported(const ArrayWork& work) const;

  MxuConfig config_;
  Options options_;
  DesignFactory fresh_design_;
  std::unique_ptr<Design> design_;
  VectorFiles vectors_;
  std::uint64_t macs_compared_ = 0;
  bool has_run_ = false, has_waited_ = false;
  // Only for waves: the commands so far, since a fault may depend on any of them.
  std::vector<std::vector<Fold>> history_;
  std::optional<Mismatch> mismatch_;
};

}  // namespace tvp::cosim
