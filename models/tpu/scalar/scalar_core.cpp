#include "models/tpu/scalar/scalar_core.h"

#include <fmt/core.h>

#include <cstring>

namespace tvp {
namespace {

constexpr int kStackBytes = 128 * 1024;

}  // namespace

ScalarCore::ScalarCore(const sc_core::sc_module_name& name, ChipContext& chip, std::uint64_t id)
    : sc_module(name),
      chip_(chip),
      counters_(chip.counters.units[this->name()]),
      hart_(*this, id),
      registers_(
          "registers",
          {{.where = isa::kCoreId, .read = [id](std::uint64_t) { return id; }},
           {.where = isa::kCoreCount, .read = [this](std::uint64_t) { return chip_.config.cores; }},
           {.where = isa::kChipId, .read = [this](std::uint64_t) { return chip_.number; }},
           {.where = isa::kHalt,
            .write = [this](std::uint64_t, std::uint64_t status, sc_core::sc_time&) {
              exit_status_ = status;
              return true;
            }}}) {
  bus_.register_invalidate_direct_mem_ptr(this, &ScalarCore::invalidate_direct_mem_ptr);
  sc_core::sc_spawn_options options;
  options.set_stack_size(kStackBytes);
  options.dont_initialize();
  options.set_sensitivity(&launched_);
  sc_core::sc_spawn([this] { run(); }, "run", &options);
}

void ScalarCore::launch(std::uint64_t entry, std::function<void()> on_halt) {
  hart_.reset(entry, chip_.clock.now());
  exit_status_.reset();
  on_halt_ = std::move(on_halt);
  launched_.notify(sc_core::SC_ZERO_TIME);
}

void ScalarCore::run() {
  for (;; wait()) {
    std::string failure;
    try {
      run_to_halt();
      if (exit_status_ != 0)
        failure = fmt::format("halted with status {}", exit_status_.value_or(0));
    } catch (const Trap& trap) {
      failure = fmt::format("{} {:#x}", trap.description(), trap.value);
    }
    counters_.busy_cycles = counters_.operations = hart_.instructions_retired();
    wait(chip_.clock.until(hart_.cycle()));
    if (failure.empty()) {
      on_halt_();
    } else {
      chip_.report_fault(
          {Fault::Kind::kTrap, fmt::format("{} ({}, pc {:#x})", failure, name(), hart_.pc())});
    }
  }
}

void ScalarCore::run_to_halt() {
  while (true) {
    const Cycles limit = chip_.clock.now() + chip_.config.scalar.quantum;
    do {
      hart_.step();
      if (exit_status_) return;
    } while (hart_.cycle() < limit);
    wait(chip_.clock.until(hart_.cycle()));
  }
}

void ScalarCore::set_interrupt(bool level) {
  interrupt_from_ = level ? std::min(interrupt_from_, chip_.clock.now() + 1) : kNever;
  if (level) interrupted_.notify(sc_core::SC_ZERO_TIME);
}

bool ScalarCore::interrupt_is_pending(Cycles cycle) {
  if (cycle > chip_.clock.now()) wait(chip_.clock.until(cycle));
  return interrupt_from_ <= cycle;
}

void ScalarCore::wait_for_interrupt(bool is_enabled, Cycles& cycle) {
  is_asleep_ = true;
  chip_.ecc.sleeping_cores += is_enabled ? 1 : 0;
  while (!is_enabled || interrupt_from_ == kNever) wait(interrupted_);
  --chip_.ecc.sleeping_cores;
  is_asleep_ = false;
  cycle = std::max(cycle, interrupt_from_);
}

bool ScalarCore::transport(tlm::tlm_command command, std::uint64_t address, void* data,
                           unsigned bytes, Cycles& cycle, Window& window) {
  prepare(payload_, command, address, data, bytes);
  sc_core::sc_time delay = chip_.clock.until(cycle);
  bus_->b_transport(payload_, delay);
  cycle = chip_.clock.after(delay);
  if (!payload_.is_response_ok()) return false;
  if (!payload_.is_dmi_allowed()) return true;

  prepare(payload_, command, address, data, bytes);
  tlm::tlm_dmi dmi;
  const bool reads = payload_.is_read();
  if (bus_->get_direct_mem_ptr(payload_, dmi) &&
      (reads ? dmi.is_read_allowed() : dmi.is_write_allowed())) {
    window = {dmi.get_start_address(), dmi.get_end_address() - dmi.get_start_address() + 1,
              reinterpret_cast<std::byte*>(dmi.get_dmi_ptr()),
              chip_.clock.cycle_at(reads ? dmi.get_read_latency() : dmi.get_write_latency())};
  }
  return true;
}

void ScalarCore::invalidate_direct_mem_ptr(sc_dt::uint64 start, sc_dt::uint64 end) {
  for (Window* window : {&fetch_window_, &load_window_, &store_window_}) {
    if (window->start <= end && start < window->start + window->size) *window = {};
  }
}

std::uint16_t ScalarCore::fetch(std::uint64_t address) {
  std::uint16_t parcel = 0;
  if (const std::byte* direct = fetch_window_.find(address, sizeof parcel)) {
    return load_unaligned<std::uint16_t>(direct);
  }
  Cycles hidden = hart_.cycle();  // fetching overlaps execution
  if (!transport(tlm::TLM_READ_COMMAND, address, &parcel, sizeof parcel, hidden, fetch_window_)) {
    throw Trap{Trap::Cause::kFetchFault, address};
  }
  return parcel;
}

std::uint64_t ScalarCore::load(std::uint64_t address, unsigned bytes, Cycles& cycle) {
  std::uint64_t value = 0;
  if (const std::byte* direct = load_window_.find(address, bytes)) {
    std::memcpy(&value, direct, bytes);
    cycle += load_window_.latency;
  } else if (!transport(tlm::TLM_READ_COMMAND, address, &value, bytes, cycle, load_window_)) {
    throw Trap{Trap::Cause::kLoadFault, address};
  }
  return value;
}

void ScalarCore::store(std::uint64_t address, unsigned bytes, std::uint64_t value, Cycles& cycle) {
  if (std::byte* direct = store_window_.find(address, bytes)) {
    std::memcpy(direct, &value, bytes);
    cycle += store_window_.latency;
  } else if (!transport(tlm::TLM_WRITE_COMMAND, address, &value, bytes, cycle, store_window_)) {
    throw Trap{Trap::Cause::kStoreFault, address};
  }
}

}  // namespace tvp
