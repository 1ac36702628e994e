#include "api/network_bus.h"

#include <algorithm>
#include <cmath>

#include "support/callback.h"

namespace tvp {

NetworkBus::NetworkBus(const sc_core::sc_module_name& name, const IciConfig& config,
                       const Topology& topology, std::uint64_t window)
    : sc_module(name),
      window_(window),
      network_(make_network(config, topology, 1)),
      clock_(std::llround(config.clock_hertz())),
      alarm_(clock_, callback<&NetworkBus::step>(this)),
      entries_("entries", topology.nodes()),
      exits_("exits", topology.nodes()) {
  for (int node = 0; node < topology.nodes(); ++node) {
    entries_[node].register_b_transport(this, &NetworkBus::b_transport, node);
    entries_[node].register_transport_dbg(this, &NetworkBus::transport_dbg, node);
  }
  network_->on_delivery = [this](const Delivery& delivery) {
    arrivals_[delivery.message.tag]->notify(sc_core::SC_ZERO_TIME);
    arrivals_.remove(delivery.message.tag);
  };
}

void NetworkBus::step(Cycles now) {
  network_->run_until(now + 1);
  if (network_->failure()) failed_.notify(sc_core::SC_ZERO_TIME);
  if (network_->next_event() != kNever) alarm_.at(network_->next_event());
}

// It starts on the next clock, whether or not the network has run this one yet.
bool NetworkBus::carry(int source, int destination, std::uint64_t bytes) {
  step(clock_.now());
  if (network_->failure()) return false;
  sc_core::sc_event arrival;
  network_->send({source, destination, bytes, arrivals_.add(&arrival)});
  alarm_.at(network_->next_event());
  wait(arrival | failed_);
  return !network_->failure();
}

// A short message can overtake a long one, but the base protocol wants the requests of one path to
// stay in order. So the destination puts them in order again.
bool NetworkBus::deliver(int source, int destination, Payload& payload, sc_core::sc_time& delay) {
  const unsigned length = payload.get_data_length();
  AccessOrder::Turn turn(
      orders_[{source, destination}],
      {payload.get_address(), std::min(length, payload.get_streaming_width()), payload.is_write()});
  if (!carry(source, destination, payload.is_write() ? length : 0)) return false;
  turn.wait();
  exits_[destination]->b_transport(payload, delay);
  return true;
}

void NetworkBus::b_transport(int source, Payload& payload, sc_core::sc_time& delay) {
  const std::uint64_t node = payload.get_address() / window_;
  const std::uint64_t offset = payload.get_address() % window_;
  const unsigned length = payload.get_data_length();
  if (node >= exits_.size() ||
      !fits(offset, std::min(length, payload.get_streaming_width()), window_))
    return payload.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
  const auto destination = static_cast<int>(node);
  // Even a wait of no time would let a later request pass this one.
  if (delay != sc_core::SC_ZERO_TIME) synchronise(delay);
  payload.set_address(offset);
  if (!deliver(source, destination, payload, delay))
    return payload.set_response_status(tlm::TLM_GENERIC_ERROR_RESPONSE);
  payload.set_dmi_allowed(false);
  synchronise(delay);
  if (!carry(destination, source, payload.is_read() ? length : 0))
    payload.set_response_status(tlm::TLM_GENERIC_ERROR_RESPONSE);
}

// It stops at the end of the window, though the target may be larger.
unsigned NetworkBus::transport_dbg(int /*source*/, Payload& payload) {
  const std::uint64_t node = payload.get_address() / window_;
  const std::uint64_t offset = payload.get_address() % window_;
  const unsigned length = payload.get_data_length();
  if (node >= exits_.size()) return 0;
  payload.set_address(offset);
  payload.set_data_length(std::min<std::uint64_t>(length, window_ - offset));
  const unsigned moved = exits_[node]->transport_dbg(payload);
  payload.set_data_length(length);
  return moved;
}

}  // namespace tvp
