#pragma once

#include <list>
#include <memory>
#include <vector>

#include <map>
#include "models/common/alarm.h"
#include "models/common/bulk_initiator.h"
#include "models/common/bulk_target.h"
#include "models/fabric/network.h"
#include "support/slots.h"

namespace tvp {

class Fabric;

// A chip's ports to the others. It takes writes whose addresses name a chip, and makes the writes
// that others send here. A write is answered once it has landed and its acknowledgement is back.
class IciPort : public sc_core::sc_module {
 public:
  IciPort(const sc_core::sc_module_name& name, const Clock& clock, Fabric& fabric, int node);

  // Bits from kAddressBits up hold the number of the chip.
  static constexpr int kAddressBits = 48;
  BulkTargetSocket& outbound() { return outbound_.socket(); }
  void bind_inbound(BulkTargetSocket& memories) { inbound_.bind(memories); }
  // Signals from one chip come in the order in which it sent them, each after its data.
  std::function<void(const RemoteSignal&)> on_signal;

 private:
  friend class Fabric;

  struct Outgoing {
    BulkTarget::Request request;
    int destination;
    Transfer landing;  // as the destination's memories see it
    Cycles return_clocks = 0;
    bool has_landed = false;
    Cycles answered_at = kNever;
  };
  struct Incoming {
    IciPort* sender;
    Outgoing* write;
    Cycles lands_at;
    Payload* payload = nullptr;
  };

  bool accept(const BulkTarget::Request& request, Cycles now);
  void receive(const Incoming& incoming);
  void on_landed(Payload& payload, Cycles cycle);
  void finish(Outgoing& landed, Cycles cycle);
  void step(Cycles now);

  Fabric& fabric_;
  int node_;
  BulkTarget outbound_;
  BulkInitiator inbound_;
  Alarm alarm_;
  PayloadPool payloads_;
  std::list<Outgoing> outgoing_;
  std::vector<Incoming> incoming_;
};

// The SystemC shell of the network between the chips' ports. Routers and links are data inside it,
// so a flit costs no event.
class Fabric : public sc_core::sc_module {
 public:
  // `clock` is the chips'. All three must outlive it.
  Fabric(const sc_core::sc_module_name& name, const IciConfig& config, const Topology& topology,
         const Clock& clock, std::uint64_t seed);

  std::size_t nodes() const { return ports_.size(); }
  const NetworkStats& stats() const { return network_->stats(); }
  // Bytes times hops.
  const std::map<std::uint32_t, std::uint64_t>& traffic_by_layer() const {
    return traffic_by_layer_;
  }

  std::function<void(const std::string&)> on_failure;

 private:
  friend class IciPort;

  struct Send {
    IciPort* sender;
    IciPort::Outgoing* write;
    Cycles clock;
  };

  Cycles cycle_of(Cycles clock) const;
  void send(IciPort& sender, IciPort::Outgoing& write, Cycles now);
  void on_delivery(const Delivery& delivery);
  void step(Cycles now);

  const IciConfig& config_;
  std::unique_ptr<Network> network_;
  double cycles_per_clock_;
  Cycles hop_clocks_;
  Cycles port_cycles_, ack_cycles_;
  Alarm alarm_;
  Cycles rings_at_ = kNever;
  std::vector<IciPort*> ports_;  // by node; null for one that is dead
  std::vector<Send> waiting_;
  Slots<Send> under_way_;
  std::map<std::uint32_t, std::uint64_t> traffic_by_layer_;
};

}  // namespace tvp
