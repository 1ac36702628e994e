#include "tests/protocol/target_audit.h"

#include <algorithm>
#include <tuple>

namespace tvp {
namespace {

using enum TargetRule;
using tlm::TLM_OK_RESPONSE;
using tlm::TLM_READ_COMMAND;
using tlm::TLM_WRITE_COMMAND;

constexpr unsigned char kUntouched = 0xEE;

auto fixed_attributes(const Payload& payload) {
  return std::tuple(payload.get_command(), payload.get_data_ptr(), payload.get_data_length(),
                    payload.get_streaming_width(), payload.get_byte_enable_ptr(),
                    payload.get_byte_enable_length());
}

}  // namespace

tlm::tlm_response_status TargetAudit::send(Access& access) {
  Payload payload;
  prepare(payload, access.command, access.address, access.data.data(), access.data.size());
  if (access.width != 0) payload.set_streaming_width(access.width);
  if (!access.enables.empty()) payload.set_byte_enable_ptr(access.enables.data());
  payload.set_byte_enable_length(access.enables.size());
  const auto before = std::pair(fixed_attributes(payload), access.data);

  sc_core::sc_time delay(5, sc_core::SC_NS);
  const sc_core::sc_time sent = sc_core::sc_time_stamp() + delay;
  socket->b_transport(payload, delay);
  expect(sc_core::sc_time_stamp() + delay >= sent, kTime);
  expect(payload.get_response_status() != tlm::TLM_INCOMPLETE_RESPONSE, kResponseStatus);
  expect(fixed_attributes(payload) == before.first &&
             (payload.is_read() || access.data == before.second),
         kOwnership);
  hinted_dmi_ = hinted_dmi_ || payload.is_dmi_allowed();
  wait(delay);
  return payload.get_response_status();
}

TargetAudit::Bytes TargetAudit::read() {
  Access access = {TLM_READ_COMMAND, probe_.address, probe_.data};
  send(access);
  return access.data;
}

void TargetAudit::check_bounds(tlm::tlm_command command) {
  // The last two overflow when the length is added.
  for (const std::uint64_t address :
       {probe_.end, probe_.end - 1, ~std::uint64_t{0}, ~std::uint64_t{7}}) {
    Access access = {command, address, probe_.data};
    expect(send(access) == tlm::TLM_ADDRESS_ERROR_RESPONSE, kBounds);
  }
}

void TargetAudit::check_byte_enables(tlm::tlm_command command) {
  const Bytes stored = probe_.reads ? read() : Bytes();
  Access access = {command,
                   probe_.address,
                   Bytes(probe_.data.size(), kUntouched),
                   {TLM_BYTE_ENABLED, TLM_BYTE_DISABLED}};
  const tlm::tlm_response_status status = send(access);
  if (status == tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE) return;
  expect(status == TLM_OK_RESPONSE && probe_.reads, kByteEnables);
  const Bytes result = command == TLM_READ_COMMAND ? access.data : read();
  for (std::size_t i = 0; i < stored.size(); ++i) {
    const bool is_from_storage = (i % 2 == 0) == (command == TLM_READ_COMMAND);
    expect(result[i] == (is_from_storage ? stored[i] : kUntouched), kByteEnables);
  }
}

void TargetAudit::check_streaming(tlm::tlm_command command) {
  constexpr unsigned kWidth = 2;
  const Bytes stored = probe_.reads ? read() : Bytes();
  Access access = {command, probe_.address, probe_.data, {}, kWidth};
  const tlm::tlm_response_status status = send(access);
  if (status == tlm::TLM_BURST_ERROR_RESPONSE) return;
  expect(status == TLM_OK_RESPONSE && probe_.reads, kStreamingWidth);
  Bytes expected = stored;
  for (std::size_t i = 0; i < stored.size(); ++i) {
    if (command == TLM_READ_COMMAND) expected[i] = stored[i % kWidth];
    if (command == TLM_WRITE_COMMAND) expected[i % kWidth] = probe_.data[i];
  }
  expect((command == TLM_READ_COMMAND ? access.data : read()) == expected, kStreamingWidth);
}

void TargetAudit::check_debug() {
  const auto peek = [this](std::uint64_t address) {
    Bytes data(probe_.data.size());
    Payload payload;
    prepare(payload, TLM_READ_COMMAND, address, data.data(), data.size());
    const auto moment = std::pair(sc_core::sc_time_stamp(), sc_core::sc_delta_count());
    const unsigned moved = socket->transport_dbg(payload);
    expect(moved <= data.size() &&
               moment == std::pair(sc_core::sc_time_stamp(), sc_core::sc_delta_count()),
           kDebug);
    data.resize(moved);
    return data;
  };
  const Bytes expected = probe_.reads ? read() : Bytes();
  expect(peek(probe_.address) == expected, kDebug);
  expect(!probe_.reads || read() == expected, kDebug);
  expect(peek(probe_.end).empty() && peek(probe_.end - 1).size() <= 1, kDebug);
}

void TargetAudit::check_dmi() {
  Payload payload;
  prepare(payload, TLM_READ_COMMAND, probe_.address, nullptr, 0);
  tlm::tlm_dmi dmi;
  const bool granted = socket->get_direct_mem_ptr(payload, dmi);
  const bool covers =
      dmi.get_start_address() <= probe_.address && probe_.address <= dmi.get_end_address();
  expect(covers && granted == hinted_dmi_, kDmi);
  if (!granted || !covers) return;
  const unsigned char* direct = dmi.get_dmi_ptr() + (probe_.address - dmi.get_start_address());
  expect(dmi.get_end_address() < probe_.end && dmi.is_read_allowed() &&
             read() == Bytes(direct, direct + probe_.data.size()),
         kDmi);
}

std::set<TargetRule> TargetAudit::run() {
  for (const tlm::tlm_command command : {TLM_WRITE_COMMAND, TLM_READ_COMMAND}) {
    const bool is_allowed = command == TLM_READ_COMMAND ? probe_.reads : probe_.writes;
    Access plain = {command, probe_.address, probe_.data};
    expect(send(plain) == (is_allowed ? TLM_OK_RESPONSE : tlm::TLM_COMMAND_ERROR_RESPONSE),
           kResponseStatus);
    if (!is_allowed) continue;
    check_bounds(command);
    check_streaming(command);
    check_byte_enables(command);
  }
  Access ignored = {tlm::TLM_IGNORE_COMMAND, probe_.address, probe_.data};
  send(ignored);
  check_debug();
  check_dmi();
  return broken_;
}

}  // namespace tvp
