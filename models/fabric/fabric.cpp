#include "models/fabric/fabric.h"

#include <algorithm>
#include <cmath>
#include "support/callback.h"

namespace tvp {

IciPort::IciPort(const sc_core::sc_module_name& name, const Clock& clock, Fabric& fabric, int node)
    : sc_module(name),
      fabric_(fabric),
      node_(node),
      outbound_("outbound", clock, callback<&IciPort::accept>(this)),
      inbound_("inbound", clock, callback<&IciPort::on_landed>(this)),
      alarm_(clock, callback<&IciPort::step>(this)) {
  fabric.ports_.at(node) = this;
}

bool IciPort::accept(const BulkTarget::Request& request, Cycles now) {
  Payload& payload = *request.payload;
  const std::uint64_t chip = payload.get_address() >> kAddressBits;
  const Transfer* transfer = transfer_of(payload);
  const bool exists = chip < fabric_.ports_.size() && fabric_.ports_[chip] != nullptr;
  payload.set_response_status(!payload.is_write()   ? tlm::TLM_COMMAND_ERROR_RESPONSE
                              : transfer == nullptr ? tlm::TLM_BURST_ERROR_RESPONSE
                              : !exists             ? tlm::TLM_ADDRESS_ERROR_RESPONSE
                                                    : tlm::TLM_OK_RESPONSE);
  if (transfer == nullptr || !payload.is_response_ok()) {
    outgoing_.push_back({request, -1, {0, {Strided()}}, 0, true, now + 1});
    alarm_.at(now + 1);
    return true;
  }
  Outgoing& write = outgoing_.emplace_back(Outgoing{request, static_cast<int>(chip), *transfer});
  write.landing.address = payload.get_address() % bit(kAddressBits);
  fabric_.send(*this, write, now);
  return true;
}

void IciPort::receive(const Incoming& incoming) {
  incoming_.push_back(incoming);
  alarm_.at(incoming.lands_at);
}

void IciPort::step(Cycles now) {
  std::erase_if(incoming_, [&](Incoming& incoming) {
    if (incoming.lands_at > now || incoming.payload != nullptr) return false;
    if (incoming.write->landing.pattern.bytes() == 0) {
      incoming.sender->finish(*incoming.write, now);
      return true;
    }
    incoming.payload = &payloads_.take(tlm::TLM_WRITE_COMMAND, incoming.write->landing);
    inbound_.send(0, *incoming.payload);
    return false;
  });
  outgoing_.remove_if([&](const Outgoing& write) {
    if (write.answered_at <= now) outbound_.respond(write.request);
    return write.answered_at <= now;
  });
}

void IciPort::on_landed(Payload& payload, Cycles cycle) {
  const auto incoming = std::ranges::find(incoming_, &payload, &Incoming::payload);
  incoming->write->request.payload->set_response_status(payload.get_response_status());
  incoming->sender->finish(*incoming->write, cycle);
  incoming_.erase(incoming);
  payload.release();
}

// Acknowledgements have channels of their own, and meet no other traffic.
void IciPort::finish(Outgoing& landed, Cycles cycle) {
  landed.has_landed = true;
  for (Outgoing& write : outgoing_) {
    if (write.destination != landed.destination || write.answered_at != kNever) continue;
    if (!write.has_landed) return;
    if (write.request.payload->is_response_ok())
      fabric_.ports_[write.destination]->on_signal(write.landing.signal);
    write.answered_at = cycle + fabric_.cycle_of(write.return_clocks) + fabric_.ack_cycles_;
    alarm_.at(write.answered_at);
  }
}

Fabric::Fabric(const sc_core::sc_module_name& name, const IciConfig& config,
               const Topology& topology, const Clock& clock, std::uint64_t seed)
    : sc_module(name),
      config_(config),
      network_(make_network(config, topology, seed)),
      cycles_per_clock_(static_cast<double>(clock.hertz()) / config.clock_hertz()),
      hop_clocks_(config.hop_clocks()),
      port_cycles_(std::max<Cycles>(
          1, std::llround(config.port_latency * static_cast<double>(clock.hertz())))),
      ack_cycles_(std::max<Cycles>(
          1, std::llround(config.ack_latency * static_cast<double>(clock.hertz())))),
      alarm_(clock, callback<&Fabric::step>(this)),
      ports_(topology.nodes()) {
  network_->on_delivery = callback<&Fabric::on_delivery>(this);
}

Cycles Fabric::cycle_of(Cycles clock) const {
  return static_cast<Cycles>(std::ceil(static_cast<double>(clock) * cycles_per_clock_));
}

void Fabric::send(IciPort& sender, IciPort::Outgoing& write, Cycles now) {
  const auto clock = static_cast<Cycles>(static_cast<double>(now) / cycles_per_clock_) + 1;
  waiting_.push_back({&sender, &write, clock});
  const Cycles due = std::max(cycle_of(clock), now + 1);
  if (due < rings_at_) alarm_.at(rings_at_ = due);
}

// The write has been reaching the memory for as long as its flits took to arrive.
void Fabric::on_delivery(const Delivery& delivery) {
  const auto [sender, write, sent] = under_way_[delivery.message.tag];
  under_way_.remove(delivery.message.tag);
  traffic_by_layer_[write->landing.pattern.layer] +=
      std::max<std::uint64_t>(delivery.message.bytes, 1) * delivery.hops;
  write->return_clocks = delivery.hops * hop_clocks_;
  const Cycles clocks = std::min(network_->now() - sent, config_.flits_in(delivery.message.bytes));
  write->landing.pattern.streaming_since = cycle_of(network_->now() - clocks);
  ports_[write->destination]->receive({sender, write, cycle_of(network_->now()) + port_cycles_});
}

void Fabric::step(Cycles now) {
  if (now < rings_at_) return;
  // The order of the chips' processes decides nothing.
  std::ranges::stable_sort(
      waiting_, {}, [](const Send& send) { return std::pair(send.clock, send.sender->node_); });
  std::erase_if(waiting_, [&](const Send& send) {
    if (cycle_of(send.clock) > now) return false;
    network_->run_until(send.clock);
    network_->send({send.sender->node_, send.write->destination,
                    send.write->landing.pattern.bytes(), under_way_.add(send)});
    return true;
  });
  Cycles next = network_->next_event();
  for (; next != kNever && cycle_of(next) <= now; next = network_->next_event())
    network_->run_until(next + 1);
  if (network_->failure()) return on_failure(*network_->failure());
  if (!waiting_.empty()) next = std::min(next, waiting_[0].clock);
  rings_at_ = next == kNever ? kNever : cycle_of(next);
  if (rings_at_ != kNever) alarm_.at(rings_at_);
}

}  // namespace tvp
