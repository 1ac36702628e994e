#pragma once

#include <tlm_utils/multi_passthrough_initiator_socket.h>

#include <functional>
#include <vector>

#include "models/common/alarm.h"
#include "models/common/bulk_protocol.h"

namespace tvp {

// The initiator's end of any number of four-phase hops. It queues requests behind the exclusion
// rule, and ends each response at once.
class BulkInitiator {
 public:
  using OnResponse = std::function<void(Payload&, Cycles cycle)>;

  BulkInitiator(const char* name, const Clock& clock, OnResponse on_response);

  // Ports are numbered in the order of binding.
  void bind(BulkTargetSocket& target);
  void send(int port, Payload& payload);

 private:
  struct Hop {
    std::vector<Payload*> waiting;
    Payload* open = nullptr;
    Cycles may_send_at = 0;
  };

  tlm::tlm_sync_enum nb_transport_bw(int port, Payload& payload, tlm::tlm_phase& phase,
                                     sc_core::sc_time& delay);
  void send_waiting(int port, Cycles now);
  void advance(int port, Payload& payload, bool responded, Cycles cycle);

  const Clock& clock_;
  OnResponse on_response_;
  tlm_utils::multi_passthrough_initiator_socket_optional<BulkInitiator, kBusWidth, BulkProtocol>
      socket_;
  Alarm alarm_;
  std::vector<Hop> hops_;
};

}  // namespace tvp
