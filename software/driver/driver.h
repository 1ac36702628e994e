#pragma once

#include <tlm_utils/simple_initiator_socket.h>

#include "models/common/base_protocol.h"
#include "models/isa/registers.h"
#include "software/program/program.h"

namespace tvp {

// The host's side of a chip: it reaches the chip through the host port alone. Loading and reading
// back take no simulated time. launch() and wait() must be called from a thread.
class Driver : public sc_core::sc_module {
 public:
  tlm_utils::simple_initiator_socket<Driver, kBusWidth> socket{"socket"};
  sc_core::sc_in<bool> interrupt{"interrupt"};

  explicit Driver(const sc_core::sc_module_name& name) : sc_module(name) {}

  // These three throw InputError for an address that the chip does not have.
  void load(const Program& program, std::uint64_t cores);
  void write(const ProgramTensor& where, const Tensor& value);
  Tensor read(const ProgramTensor& where);

  void launch(std::uint64_t entry);
  // Until the chip has finished or faulted.
  void wait_for_interrupt();

  isa::ChipStatus status();
  std::uint64_t run_cycles();

 private:
  void write(std::uint64_t address, const SharedBytes& bytes);
  void generate(const ProgramTensor& input);
  void debug_transport(Payload& payload);
  std::uint64_t peek(const isa::Register& host_register);
};

}  // namespace tvp
