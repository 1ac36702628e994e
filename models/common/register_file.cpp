#include "models/common/register_file.h"

#include <cstring>

#include "models/common/clock.h"

namespace tvp {

RegisterFile::Place RegisterFile::find(std::uint64_t address) const {
  for (const Entry& entry : entries_) {
    const isa::Register& where = entry.where;
    const std::uint64_t offset = address - where.offset;
    if (offset >= where.count * where.stride) continue;
    const auto byte = static_cast<unsigned>(offset % where.stride);
    if (byte == 0 || (byte == 4 && where.has_halves)) return {&entry, offset / where.stride, byte};
  }
  return {};
}

tlm::tlm_response_status RegisterFile::access(const Payload& payload,
                                              sc_core::sc_time& delay) const {
  const auto [entry, index, byte] = find(payload.get_address());
  if (entry == nullptr) return tlm::TLM_ADDRESS_ERROR_RESPONSE;
  if (const auto status = check_plain(payload); status != tlm::TLM_OK_RESPONSE) return status;
  const isa::Register& where = entry->where;
  const unsigned length = payload.get_data_length();
  const bool is_half = where.has_halves && length == 4;
  const bool is_whole = byte == 0 && (where.bytes == 1 ? length <= 8 : length == where.bytes);
  if (!is_whole && !is_half) return tlm::TLM_BURST_ERROR_RESPONSE;
  if (!payload.is_read() && !payload.is_write()) return tlm::TLM_OK_RESPONSE;
  if (payload.is_read() ? !entry->read : !entry->write) return tlm::TLM_COMMAND_ERROR_RESPONSE;

  if (entry->is_volatile && delay != sc_core::SC_ZERO_TIME) synchronise(delay);
  std::uint64_t value = payload.is_read() || is_half ? entry->read(index) : 0;
  std::byte* part = reinterpret_cast<std::byte*>(&value) + byte;
  if (payload.is_write()) {
    std::memcpy(part, data_of(payload), std::min(length, where.bytes));
    return entry->write(index, value, delay) ? tlm::TLM_OK_RESPONSE
                                             : tlm::TLM_GENERIC_ERROR_RESPONSE;
  }
  std::memcpy(data_of(payload), part, length);
  if (entry->after_read) entry->after_read(index);
  return tlm::TLM_OK_RESPONSE;
}

void RegisterFile::b_transport(Payload& payload, sc_core::sc_time& delay) const {
  payload.set_response_status(access(payload, delay));
}

unsigned RegisterFile::transport_dbg(Payload& payload) const {
  const auto [entry, index, byte] = find(payload.get_address());
  if (entry == nullptr || !entry->read || !payload.is_read()) return 0;
  const std::uint64_t value = entry->read(index) >> 8 * byte;
  const unsigned length = std::min(payload.get_data_length(), entry->where.bytes - byte);
  std::memcpy(data_of(payload), &value, length);
  return length;
}

}  // namespace tvp
