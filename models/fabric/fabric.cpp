#include "models/fabric/fabric.h"

#include <algorithm>
#include <cmath>

#include "support/callback.h"

namespace tvp {
namespace {

int destination_of(const Payload& write) {
  return static_cast<int>(write.get_address() >> IciPort::kAddressBits);
}

}  // namespace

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
  if (payload.is_response_ok()) {
    outgoing_.push_back({request, destination_of(payload)});
    fabric_.send(*this, payload, now);
  } else {
    answer(request, now + 1);
  }
  return true;
}

void IciPort::answer(const BulkTarget::Request& request, Cycles cycle) {
  answers_.push_back({request, cycle});
  alarm_.at(cycle);
}

void IciPort::receive(const Incoming& incoming) {
  incoming_.push_back(incoming);
  alarm_.at(incoming.lands_at);
}

void IciPort::step(Cycles now) {
  erase_where(incoming_, [&](Incoming& incoming) {
    if (incoming.lands_at > now || incoming.landing != nullptr) return false;
    if (incoming.sent->get_data_length() == 0) {
      incoming.sender->finish(incoming, now);
      return true;
    }
    incoming.landing = &payloads_.take(tlm::TLM_WRITE_COMMAND, *transfer_of(*incoming.sent));
    incoming.landing->set_address(incoming.sent->get_address() % bit(kAddressBits));
    inbound_.send(0, *incoming.landing);
    return false;
  });
  erase_where(answers_, [&](const Answer& due) {
    if (due.cycle <= now) outbound_.respond(due.request);
    return due.cycle <= now;
  });
}

void IciPort::on_landed(Payload& payload, Cycles cycle) {
  const auto incoming = std::ranges::find(incoming_, &payload, &Incoming::landing);
  incoming->sent->set_response_status(payload.get_response_status());
  incoming->sender->finish(*incoming, cycle);
  incoming_.erase(incoming);
  payload.release();
}

// Acknowledgements have channels of their own, and meet no other traffic.
void IciPort::finish(const Incoming& landed, Cycles cycle) {
  const int destination = destination_of(*landed.sent);
  bool earlier_have_landed = true;
  erase_where(outgoing_, [&](Outgoing& write) {
    if (write.destination != destination) return false;
    if (write.request.payload == landed.sent) write.return_clocks = landed.return_clocks;
    earlier_have_landed = earlier_have_landed && write.return_clocks != kNever;
    if (!earlier_have_landed) return false;
    if (write.request.payload->is_response_ok())
      fabric_.ports_[destination]->on_signal(transfer_of(*write.request.payload)->signal);
    answer(write.request, cycle + fabric_.cycle_of(write.return_clocks) + fabric_.ack_cycles_);
    return true;
  });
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

void Fabric::send(IciPort& sender, Payload& write, Cycles now) {
  const auto clock = static_cast<Cycles>(static_cast<double>(now) / cycles_per_clock_) + 1;
  waiting_.push({&sender, &write, clock, sender.node_, destination_of(write),
                 write.get_data_length(), sends_++});
  const Cycles due = std::max(cycle_of(clock), now + 1);
  if (due < rings_at_) alarm_.at(rings_at_ = due);
}

// The write has been reaching the memory for as long as its flits took to arrive.
void Fabric::on_delivery(const Delivery& delivery) {
  const Send send = under_way_[delivery.message.tag];
  under_way_.remove(delivery.message.tag);
  AccessPattern& pattern = transfer_of(*send.write)->pattern;
  traffic_by_layer_[pattern.layer] +=
      std::max<std::uint64_t>(delivery.message.bytes, 1) * delivery.hops;
  const Cycles clocks =
      std::min(network_->now() - send.clock, config_.flits_in(delivery.message.bytes));
  pattern.streaming_since = cycle_of(network_->now() - clocks);
  ports_[send.destination]->receive({send.sender, send.write, delivery.hops * hop_clocks_,
                                     cycle_of(network_->now()) + port_cycles_});
}

void Fabric::step(Cycles now) {
  if (now < rings_at_) return;
  for (; !waiting_.empty() && cycle_of(waiting_.top().clock) <= now; waiting_.pop()) {
    const Send& send = waiting_.top();
    network_->run_until(send.clock);
    network_->send({send.node, send.destination, send.bytes, under_way_.add(send)});
  }
  Cycles next = network_->next_event();
  for (; next != kNever && cycle_of(next) <= now; next = network_->next_event())
    network_->run_until(next + 1);
  if (network_->failure()) return on_failure(*network_->failure());
  if (!waiting_.empty()) next = std::min(next, waiting_.top().clock);
  rings_at_ = next == kNever ? kNever : cycle_of(next);
  if (rings_at_ != kNever) alarm_.at(rings_at_);
}

}  // namespace tvp
