#include "models/tpu/host_port.h"

namespace tvp {

using isa::ChipStatus;

HostPort::HostPort(const sc_core::sc_module_name& name, const Clock& clock)
    : sc_module(name),
      clock_(clock),
      registers_("registers",
                 {{.where = isa::kLaunch,
                   .write = [this](std::uint64_t, std::uint64_t entry,
                                   sc_core::sc_time& delay) { return launch(entry, delay); }},
                  {.where = isa::kStatus,
                   .read = [this](std::uint64_t) { return static_cast<std::uint64_t>(status_); },
                   .is_volatile = true},
                  {.where = isa::kRunCycles,
                   .read =
                       [this](std::uint64_t) {
                         const bool runs = status_ == ChipStatus::kRunning;
                         return (runs ? clock_.now() : changed_at_) - launched_at_;
                       },
                   .is_volatile = true}}) {
  // One process drives the signal, whichever unit changes the status.
  sc_core::sc_spawn_options options;
  options.spawn_method();
  options.set_sensitivity(&status_changed_);
  sc_core::sc_spawn(
      [this] { interrupt.write(status_ == ChipStatus::kDone || status_ == ChipStatus::kFaulted); },
      "drive_interrupt", &options);
}

void HostPort::set_status(ChipStatus status) {
  status_ = status;
  changed_at_ = clock_.now();
  status_changed_.notify(sc_core::SC_ZERO_TIME);
}

bool HostPort::launch(std::uint64_t entry, sc_core::sc_time& delay) {
  synchronise(delay);
  // A finished program leaves its flags counted up, and there is no reset to clear them.
  if (status_ != ChipStatus::kIdle) return false;
  set_status(ChipStatus::kRunning);
  launched_at_ = clock_.now();
  running_cores_ = cores_.size();
  for (ScalarCore* core : cores_) {
    core->launch(entry, [this] {
      if (--running_cores_ == 0 && !fault_) set_status(ChipStatus::kDone);
    });
  }
  return true;
}

void HostPort::report(Fault fault) {
  if (fault_) return;
  fault_ = std::move(fault);
  set_status(ChipStatus::kFaulted);
}

}  // namespace tvp
