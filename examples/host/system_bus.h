#pragma once

#include <tlm_utils/multi_passthrough_initiator_socket.h>
#include <tlm_utils/multi_passthrough_target_socket.h>

#include <vector>

// Stands for your own interconnect: 32 bits wide, and 10 ns a transaction.
class SystemBus : public sc_core::sc_module {
 public:
  tlm_utils::multi_passthrough_target_socket<SystemBus> initiators{"initiators"};

  explicit SystemBus(const sc_core::sc_module_name& name) : sc_module(name) {
    initiators.register_b_transport(this, &SystemBus::route);
  }

  template <class Socket>
  void map(std::uint64_t base, std::uint64_t size, Socket& target) {
    windows_.push_back({base, size});
    targets_.bind(target);
  }

 private:
  struct Window {
    std::uint64_t base, size;
  };

  void route(int /*initiator*/, tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
    delay += sc_core::sc_time(10, sc_core::SC_NS);
    for (std::size_t port = 0; port < windows_.size(); ++port) {
      if (payload.get_address() - windows_[port].base >= windows_[port].size) continue;
      payload.set_address(payload.get_address() - windows_[port].base);
      return targets_[static_cast<int>(port)]->b_transport(payload, delay);
    }
    payload.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
  }

  tlm_utils::multi_passthrough_initiator_socket<SystemBus> targets_{"targets"};
  std::vector<Window> windows_;
};
