#pragma once

#include <tlm_utils/simple_initiator_socket.h>

#include "models/common/base_protocol.h"
#include "models/isa/registers.h"
#include "software/program/program.h"

namespace tvp {

// The host's side of a chip: it reaches the chip through the host port alone. Loading and reading
// back take no simulated time. launch() must be called from a thread.
class Driver : public sc_core::sc_module {
 public:
  tlm_utils::simple_initiator_socket<Driver, kBusWidth> socket{"socket"};
  sc_core::sc_in<bool> interrupt{"interrupt"};

  explicit Driver(const sc_core::sc_module_name& name) : sc_module(name) {}

  // These four throw InputError for an address that the chip does not have.
  void load(const Program& program, std::uint64_t cores);
  void write(std::uint64_t address, const SharedBytes& bytes);
  void generate(std::uint64_t address, const GeneratedBytes& contents);
  void read(std::uint64_t address, std::span<std::byte> bytes);

  void launch(std::uint64_t entry);
  isa::ChipStatus status();
  std::uint64_t run_cycles();

 private:
  void debug_transport(Payload& payload);
  std::uint64_t peek(const isa::Register& host_register);
};

}  // namespace tvp
