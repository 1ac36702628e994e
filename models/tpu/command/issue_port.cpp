#include "models/tpu/command/issue_port.h"

#include <algorithm>

#include "models/isa/address_map.h"

namespace tvp {

IssuePort::IssuePort(const sc_core::sc_module_name& name, const ChipContext& chip,
                     std::function<std::uint64_t()> current_pc)
    : sc_module(name),
      chip_(chip),
      current_pc_(std::move(current_pc)),
      registers_({{.where = isa::kFetch,
                   .write = [this](std::uint64_t, std::uint64_t address,
                                   sc_core::sc_time& delay) { return fetch(address, delay); }},
                  {.where = isa::kPush,
                   .write = [this](std::uint64_t, std::uint64_t queue, sc_core::sc_time& delay) {
                     return push(queue, delay);
                   }}}) {
  socket_.register_b_transport(this, &IssuePort::b_transport);
  socket_.register_transport_dbg(this, &IssuePort::transport_dbg);
}

bool IssuePort::access_stage(const Payload& payload) {
  const std::uint64_t offset = payload.get_address() - isa::kStageOffset;
  const std::size_t length = payload.get_data_length();
  if (!fits(offset, length, stage_.size())) return false;
  if (payload.is_read()) std::copy_n(stage_.data() + offset, length, data_of(payload));
  if (payload.is_write()) std::copy_n(data_of(payload), length, stage_.data() + offset);
  return true;
}

void IssuePort::b_transport(Payload& payload, sc_core::sc_time& delay) {
  if (payload.get_address() < isa::kStageOffset) return registers_.b_transport(payload, delay);
  payload.set_response_status(check_plain(payload));
  if (payload.is_response_ok() && !access_stage(payload)) {
    payload.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
  }
}

unsigned IssuePort::transport_dbg(Payload& payload) {
  return access_stage(payload) ? payload.get_data_length() : 0;
}

bool IssuePort::transport(tlm::tlm_command command, std::uint64_t address, std::size_t length,
                          sc_core::sc_time& delay) {
  if (length < sizeof(isa::Header) || length > stage_.size()) return false;
  prepare(payload_, command, address, stage_.data(), length);
  bus_->b_transport(payload_, delay);
  return payload_.is_response_ok();
}

std::size_t IssuePort::staged_bytes() const {
  return load_unaligned<isa::Header>(stage_.data()).bytes;
}

bool IssuePort::fetch(std::uint64_t address, sc_core::sc_time& delay) {
  if (!transport(tlm::TLM_READ_COMMAND, address, sizeof(isa::Header), delay)) return false;
  const std::size_t length = staged_bytes();
  chip_.clock.add(delay, ceil_div(length, chip_.config.scalar.issue_width));
  return transport(tlm::TLM_READ_COMMAND, address, length, delay);
}

bool IssuePort::push(std::uint64_t queue, sc_core::sc_time& delay) {
  if (queue >= isa::kQueueCount) return false;
  store_unaligned(stage_.data() + offsetof(isa::Header, pc), current_pc_());
  return transport(tlm::TLM_WRITE_COMMAND, isa::queue_address(queue), staged_bytes(), delay);
}

}  // namespace tvp
