#include "models/gpu/memory/dram_port.h"

#include <fmt/core.h>

#include <stdexcept>

namespace tvp::gpu {
namespace {

void check_status(const Payload& payload) {
  const bool is_poisoned =
      payload.is_read() && payload.get_response_status() == tlm::TLM_GENERIC_ERROR_RESPONSE;
  if (payload.is_response_ok() || is_poisoned) return;
  throw std::logic_error(fmt::format("DRAM has refused {} bytes at address {:#x}: {}",
                                     payload.get_data_length(), payload.get_address(),
                                     payload.get_response_string()));
}

DramAccess line_access(const LineBytes& bytes, bool may_compress, std::uint32_t layer) {
  DramAccess access;
  access.layer = layer;
  access.line_bytes = bytes;
  access.may_compress = may_compress;
  return access;
}

}  // namespace

DramPort::DramPort(const sc_core::sc_module_name& name, const Clock& clock, Memory& memory,
                   int ports, std::function<void()> on_idle)
    : sc_module(name),
      clock_(clock),
      on_idle_(std::move(on_idle)),
      front_end_("front_end", clock, memory, ports) {
  socket_.register_nb_transport_bw(this, &DramPort::nb_transport_bw);
  socket_.bind(front_end_.socket());
  debug_socket_.bind(memory.socket());
  host_read_.set_extension(new HostRead);  // the payload deletes it
}

DramPort::Fetched DramPort::fetch(std::uint64_t line, Sectors sectors, bool may_compress,
                                  std::byte* out, Cycles start, std::uint32_t layer) {
  Transaction& transaction = send(tlm::TLM_READ_COMMAND, line * kLineBytes, {out, kLineBytes},
                                  line_access(LineBytes::all_of(sectors), may_compress, layer));
  transaction.pending = std::make_shared<Pending>();
  transaction.lead = start - std::min(start, clock_.now());
  return {transaction.access.line_bytes.value().filled(), {start, transaction.pending}};
}

void DramPort::write_back(std::uint64_t line, const LineBytes& dirty, bool may_compress,
                          const std::byte* data, std::uint32_t layer) {
  send(tlm::TLM_WRITE_COMMAND, line * kLineBytes, {data, kLineBytes},
       line_access(dirty, may_compress, layer));
}

void DramPort::migrate(tlm::tlm_command command, std::uint64_t address, std::span<std::byte> page) {
  send(command, address, page, {});
}

DramPort::Transaction& DramPort::send(tlm::tlm_command command, std::uint64_t address,
                                      std::span<const std::byte> data, const DramAccess& access) {
  if (idle_.empty()) idle_.push_back(&all_.emplace_back(static_cast<tlm_mm_interface*>(this)));
  Transaction& transaction = *idle_.back();
  idle_.pop_back();
  prepare(transaction, command, address, data.data(), data.size());
  transaction.access = access;
  transaction.acquire();
  tlm::tlm_phase phase = tlm::BEGIN_REQ;
  sc_core::sc_time delay;
  socket_->nb_transport_fw(transaction, phase, delay);
  // The front end has its own reference until it has responded, unless it has refused at once.
  transaction.release();
  check_status(transaction);
  return transaction;
}

tlm::tlm_sync_enum DramPort::nb_transport_bw(Payload& payload, tlm::tlm_phase& /*phase*/,
                                             sc_core::sc_time& delay) {
  auto& transaction = static_cast<Transaction&>(payload);
  check_status(transaction);
  if (transaction.pending)
    std::exchange(transaction.pending, nullptr)->arrive(clock_.after(delay) + transaction.lead);
  return tlm::TLM_COMPLETED;
}

void DramPort::free(Payload* payload) {
  idle_.push_back(static_cast<Transaction*>(payload));
  if (in_progress() == 0) on_idle_();
}

void DramPort::debug(Payload& payload, tlm::tlm_command command, std::uint64_t address,
                     std::span<const std::byte> data) {
  prepare(payload, command, address, data.data(), data.size());
  if (debug_socket_->transport_dbg(payload) != data.size())
    throw std::logic_error(
        fmt::format("{} bytes at address {:#x} lie outside DRAM", data.size(), address));
}

void DramPort::read(std::uint64_t address, std::span<std::byte> out) {
  debug(host_read_, tlm::TLM_READ_COMMAND, address, out);
}

void DramPort::write(std::uint64_t address, std::span<const std::byte> in) {
  debug(plain_, tlm::TLM_WRITE_COMMAND, address, in);
}

void DramPort::peek(std::uint64_t address, std::span<std::byte> out) {
  debug(plain_, tlm::TLM_READ_COMMAND, address, out);
}

void DramPort::load(std::uint64_t address, const SharedBytes& bytes) {
  Payload payload;
  auto* immutable = new ImmutableData;
  payload.set_extension(immutable);  // the payload deletes it
  for (std::uint64_t done = 0; done < bytes.size(); done += kGiB) {
    immutable->bytes = bytes.slice(done, std::min(kGiB, bytes.size() - done));
    debug(payload, tlm::TLM_WRITE_COMMAND, address + done, immutable->bytes.span());
  }
}

}  // namespace tvp::gpu
