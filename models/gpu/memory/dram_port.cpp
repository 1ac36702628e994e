#include "models/gpu/memory/dram_port.h"

#include "support/callback.h"

namespace tvp::gpu {

DramPort::DramPort(const sc_core::sc_module_name& name, const Clock& clock, Memory& memory,
                   int ports, std::function<void()> on_idle)
    : sc_module(name), clock_(clock), on_idle_(std::move(on_idle)) {
  data_socket_.bind(memory.socket());
  for (int port = 0; port < ports; ++port)
    ports_
        .emplace_back(sc_core::sc_gen_unique_name("bulk"), clock,
                      callback<&DramPort::on_response>(this))
        .bind(memory.bulk_socket());
  used_.set_extension(new HostRead);
}

void DramPort::read(std::uint64_t address, std::span<std::byte> out, bool is_used) {
  Payload& payload = is_used ? used_ : plain_;
  prepare(payload, tlm::TLM_READ_COMMAND, address, out.data(), out.size());
  data_socket_->transport_dbg(payload);
}

void DramPort::write(std::uint64_t address, std::span<const std::byte> in) {
  prepare(plain_, tlm::TLM_WRITE_COMMAND, address, in.data(), in.size());
  data_socket_->transport_dbg(plain_);
}

void DramPort::load(std::uint64_t address, const SharedBytes& bytes) {
  ImmutableData immutable;
  plain_.set_extension(&immutable);
  for (std::uint64_t done = 0; done < bytes.size(); done += kGiB) {
    immutable.bytes = bytes.slice(done, std::min(kGiB, bytes.size() - done));
    write(address + done, immutable.bytes.span());
  }
  plain_.clear_extension(&immutable);
}

DramPort::Transaction& DramPort::send(tlm::tlm_command command, std::uint64_t line, Sectors sectors,
                                      std::uint32_t layer) {
  if (idle_.empty()) idle_.push_back(&all_.emplace_back());
  Transaction& transaction = *idle_.back();
  idle_.pop_back();
  const int first = std::countr_zero(sectors);
  const bool is_one_run = std::has_single_bit((sectors >> first) + 1);
  AccessPattern& pattern = transaction.pattern = {.walk = Strided(), .layer = layer};
  pattern.walk.add_loop(static_cast<std::int64_t>(is_one_run ? bytes_in(sectors) : kSectorBytes),
                        1);
  if (!is_one_run)
    for_each_sector(sectors >> first,
                    [&](std::int64_t offset) { pattern.offsets.push_back(offset); });
  transaction.address = line * kLineBytes + first * kSectorBytes;
  transaction.moves_data = false;
  last_port_ = (last_port_ + 1) % ports_.size();
  ports_[last_port_].send(0, payloads_.take(command, transaction));
  return transaction;
}

Due DramPort::time_read(std::uint64_t line, Sectors sectors, Cycles start, std::uint32_t layer) {
  Transaction& transaction = send(tlm::TLM_READ_COMMAND, line, sectors, layer);
  transaction.pending = std::make_shared<Pending>();
  transaction.lead = start - std::min(start, clock_.now());
  return {start, transaction.pending};
}

void DramPort::time_write(std::uint64_t line, Sectors sectors, std::uint32_t layer) {
  send(tlm::TLM_WRITE_COMMAND, line, sectors, layer);
}

void DramPort::on_response(Payload& payload, Cycles cycle) {
  auto& transaction = static_cast<Transaction&>(*transfer_of(payload));
  payload.release();
  if (transaction.pending)
    std::exchange(transaction.pending, nullptr)->arrive(cycle + transaction.lead);
  idle_.push_back(&transaction);
  if (in_progress() == 0) on_idle_();
}

}  // namespace tvp::gpu
