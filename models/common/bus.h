#pragma once

#include <tlm_utils/multi_passthrough_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>

#include "models/common/address_decoder.h"
#include "models/common/base_protocol.h"

namespace tvp {

// A loosely timed base-protocol router, for registers, loaders and debuggers.
class Bus : public sc_core::sc_module {
 public:
  Bus(const sc_core::sc_module_name& name, std::size_t initiators);

  TargetSocket& input(std::size_t index) { return inputs_[index]; }
  // The target sees addresses relative to `base`.
  void map(std::uint64_t base, std::uint64_t size, AnyTargetSocket& target);

 private:
  void b_transport(Payload& payload, sc_core::sc_time& delay);
  unsigned transport_dbg(Payload& payload);
  bool get_direct_mem_ptr(Payload& payload, tlm::tlm_dmi& dmi);
  void invalidate_direct_mem_ptr(int port, sc_dt::uint64 start, sc_dt::uint64 end);

  sc_core::sc_vector<tlm_utils::simple_target_socket<Bus, kBusWidth>> inputs_;
  tlm_utils::multi_passthrough_initiator_socket<Bus, kBusWidth> outputs_{"outputs"};
  AddressDecoder decoder_;
};

}  // namespace tvp
