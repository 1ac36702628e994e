#pragma once

#include <optional>
#include <vector>

#include "models/common/register_target.h"
#include "models/tpu/chip_context.h"
#include "models/tpu/scalar/scalar_core.h"

namespace tvp {

// The registers through which a host starts the cores, and the interrupt that tells it they have
// all halted or that the chip has faulted.
class HostPort : public sc_core::sc_module {
 public:
  sc_core::sc_out<bool> interrupt{"interrupt"};

  HostPort(const sc_core::sc_module_name& name, const Clock& clock);

  TargetSocket& registers() { return registers_; }
  void add_core(ScalarCore& core) { cores_.push_back(&core); }

  // The first fault stands.
  void report(Fault fault);
  const std::optional<Fault>& fault() const { return fault_; }

 private:
  bool launch(std::uint64_t entry, sc_core::sc_time& delay);
  void set_status(isa::ChipStatus status);

  const Clock& clock_;
  RegisterTarget registers_;
  sc_core::sc_event status_changed_;
  std::vector<ScalarCore*> cores_;
  std::size_t running_cores_ = 0;
  isa::ChipStatus status_ = isa::ChipStatus::kIdle;
  Cycles launched_at_ = 0;
  Cycles changed_at_ = 0;
  std::optional<Fault> fault_;
};

}  // namespace tvp
