#include "models/gpu/memory/dram_front_end.h"

#include "support/callback.h"

namespace tvp::gpu {

DramFrontEnd::DramFrontEnd(const sc_core::sc_module_name& name, const Clock& clock, Memory& memory,
                           int ports)
    : sc_module(name), clock_(clock), memory_(memory) {
  socket_.register_nb_transport_fw(this, &DramFrontEnd::nb_transport_fw);
  for (int port = 0; port < ports; ++port)
    ports_
        .emplace_back(sc_core::sc_gen_unique_name("bulk"), clock,
                      callback<&DramFrontEnd::on_served>(this))
        .bind(memory.bulk_socket());
}

tlm::tlm_sync_enum DramFrontEnd::nb_transport_fw(Payload& payload, tlm::tlm_phase& phase,
                                                 sc_core::sc_time& /*delay*/) {
  if (phase != tlm::BEGIN_REQ) return tlm::TLM_COMPLETED;
  if (!fits(payload.get_address(), payload.get_data_length(), memory_.size())) {
    payload.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
    return tlm::TLM_COMPLETED;
  }
  DramAccess& access = *payload.get_extension<DramAccess>();
  enqueue(payload, access.layer,
          access.line_bytes ? std::optional(sectors_in_dram(payload, access)) : std::nullopt);
  payload.set_response_status(move_data(payload, access));
  phase = tlm::END_REQ;
  return tlm::TLM_UPDATED;
}

// Real controllers keep each line's compressed size in a table. Here it is worked out from the line
// when it is needed, which gives the same answer.
Sectors DramFrontEnd::sectors_in_dram(const Payload& payload, DramAccess& access) const {
  const Sectors touched = access.line_bytes.value().touched();
  if (!access.may_compress) return touched;
  std::array<std::byte, kLineBytes> stored{};
  if (payload.is_read()) memory_.contents().read(payload.get_address(), stored);
  const Sectors packed =
      (1U << compressed_sectors(payload.is_read() ? stored.data() : data_of(payload))) - 1;
  if (packed == kWholeLine) return touched;
  if (payload.is_read()) access.line_bytes = LineBytes::all_of(kWholeLine);
  return packed;
}

tlm::tlm_response_status DramFrontEnd::move_data(const Payload& payload, const DramAccess& access) {
  tlm::tlm_response_status status = tlm::TLM_OK_RESPONSE;
  const auto move = [&](std::size_t at, std::size_t bytes) {
    if (status == tlm::TLM_OK_RESPONSE)
      status = memory_.move_data(payload.get_command(), payload.get_address() + at,
                                 {data_of(payload) + at, bytes}, "the GPU");
  };
  access.line_bytes ? access.line_bytes->for_each_run(move) : move(0, payload.get_data_length());
  return status;
}

void DramFrontEnd::enqueue(Payload& payload, std::uint32_t layer, std::optional<Sectors> sectors) {
  if (idle_.empty()) idle_.push_back(&all_.emplace_back());
  Queued& queued = *idle_.back();
  idle_.pop_back();
  payload.acquire();
  queued.origin = &payload;
  queued.moves_data = false;
  queued.address = payload.get_address();
  AccessPattern& pattern = queued.pattern;
  pattern.walk = Strided();
  pattern.offsets.clear();
  pattern.layer = layer;
  std::uint64_t run_bytes = payload.get_data_length();
  if (sectors) {
    const int first = std::countr_zero(*sectors);
    const bool is_one_run = std::has_single_bit((*sectors >> first) + 1);
    queued.address += first * kSectorBytes;
    run_bytes = is_one_run ? bytes_in(*sectors) : kSectorBytes;
    for_each_sector(is_one_run ? 0 : *sectors >> first,
                    [&](std::int64_t offset) { pattern.offsets.push_back(offset); });
  }
  pattern.walk.add_loop(static_cast<std::int64_t>(run_bytes), 1);
  if (++last_port_ == ports_.size()) last_port_ = 0;
  ports_[last_port_].send(0, payloads_.take(payload.get_command(), queued));
}

void DramFrontEnd::on_served(BulkPayload& bulk, Cycles cycle) {
  auto& queued = static_cast<Queued&>(*bulk.transfer);
  Payload& payload = *queued.origin;
  if (!bulk.is_response_ok()) payload.set_response_status(bulk.get_response_status());
  bulk.release();
  idle_.push_back(&queued);
  tlm::tlm_phase phase = tlm::BEGIN_RESP;
  sc_core::sc_time delay = cycle > clock_.now() ? clock_.until(cycle) : sc_core::SC_ZERO_TIME;
  socket_->nb_transport_bw(payload, phase, delay);
  payload.release();
}

}  // namespace tvp::gpu
