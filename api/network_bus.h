#pragma once

#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>

#include <map>
#include <memory>
#include <utility>

#include "models/common/access_order.h"
#include "models/common/alarm.h"
#include "models/common/base_protocol.h"
#include "models/fabric/network.h"
#include "support/slots.h"

namespace tvp {

// A network as a base-protocol interconnect. A request and its response are a message each, and the
// data travels with one of them. Node n has the addresses from n * window on.
class NetworkBus : public sc_core::sc_module {
 public:
  // `config` and `topology` must outlive it.
  NetworkBus(const sc_core::sc_module_name& name, const IciConfig& config, const Topology& topology,
             std::uint64_t window);

  TargetSocket& entry(std::size_t node) { return entries_[node]; }
  void bind_exit(std::size_t node, AnyTargetSocket& target) { exits_[node].bind(target); }

 private:
  void b_transport(int source, Payload& payload, sc_core::sc_time& delay);
  unsigned transport_dbg(int source, Payload& payload);
  // These two wait until the message has arrived, and return false if the network has failed.
  bool deliver(int source, int destination, Payload& payload, sc_core::sc_time& delay);
  bool carry(int source, int destination, std::uint64_t bytes);
  void step(Cycles now);

  std::uint64_t window_;
  std::unique_ptr<Network> network_;
  Clock clock_;
  Alarm alarm_;
  sc_core::sc_vector<tlm_utils::simple_target_socket_tagged<NetworkBus, kBusWidth>> entries_;
  sc_core::sc_vector<tlm_utils::simple_initiator_socket<NetworkBus, kBusWidth>> exits_;
  std::map<std::pair<int, int>, AccessOrder> orders_;  // by source and destination
  Slots<sc_core::sc_event*> arrivals_;
  sc_core::sc_event failed_;
};

}  // namespace tvp
