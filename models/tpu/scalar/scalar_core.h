#pragma once

#include <tlm_utils/simple_initiator_socket.h>

#include <functional>

#include "models/common/register_target.h"
#include "models/tpu/chip_context.h"
#include "models/tpu/scalar/hart.h"

namespace tvp {

// The thread that runs a Hart. It runs ahead of the kernel by up to a quantum, and reaches
// memory through DMI where that is granted.
class ScalarCore : public sc_core::sc_module, private HartMemory {
 public:
  ScalarCore(const sc_core::sc_module_name& name, ChipContext& chip, std::uint64_t id);

  TargetSocket& registers() { return registers_; }
  void bind_bus(TargetSocket& bus) { bus_.bind(bus); }

  // `on_halt` is called at the simulated time at which the program stops with status 0.
  void launch(std::uint64_t entry, std::function<void()> on_halt);
  std::uint64_t pc() const { return hart_.pc(); }
  // The level of the external interrupt. The hart sees a rise from the next cycle on.
  void set_interrupt(bool level);
  bool is_asleep() const { return is_asleep_; }

 private:
  // A range held by DMI.
  struct Window {
    std::uint64_t start = 0;
    std::uint64_t size = 0;
    std::byte* data = nullptr;
    Cycles latency = 0;

    std::byte* find(std::uint64_t address, unsigned bytes) const {
      return fits(address - start, bytes, size) ? data + (address - start) : nullptr;
    }
  };

  void run();
  void run_to_halt();
  std::uint16_t fetch(std::uint64_t address) override;
  std::uint64_t load(std::uint64_t address, unsigned bytes, Cycles& cycle) override;
  void store(std::uint64_t address, unsigned bytes, std::uint64_t value, Cycles& cycle) override;
  bool interrupt_is_pending(Cycles cycle) override;
  void wait_for_interrupt(bool is_enabled, Cycles& cycle) override;
  bool transport(tlm::tlm_command command, std::uint64_t address, void* data, unsigned bytes,
                 Cycles& cycle, Window& window);
  void invalidate_direct_mem_ptr(sc_dt::uint64 start, sc_dt::uint64 end);

  ChipContext& chip_;
  UnitCounters& counters_;
  Hart hart_;
  RegisterTarget registers_;
  tlm_utils::simple_initiator_socket<ScalarCore, kBusWidth> bus_{"bus"};
  Payload payload_;
  sc_core::sc_event launched_;
  sc_core::sc_event interrupted_;
  Cycles interrupt_from_ = kNever;
  bool is_asleep_ = false;
  std::function<void()> on_halt_;
  std::optional<std::uint64_t> exit_status_;
  Window fetch_window_, load_window_, store_window_;
};

}  // namespace tvp
