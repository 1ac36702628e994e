#include "models/common/register_file.h"

#include "models/common/clock.h"

namespace tvp {
namespace {

constexpr unsigned kRegisterBytes = 8;

}  // namespace

const RegisterFile::Entry* RegisterFile::find(std::uint64_t address, std::uint64_t& index) const {
  for (const Entry& entry : entries_) {
    const std::uint64_t offset = address - entry.where.offset;
    if (offset < entry.where.count * entry.where.stride && offset % entry.where.stride == 0) {
      index = offset / entry.where.stride;
      return &entry;
    }
  }
  return nullptr;
}

tlm::tlm_response_status RegisterFile::access(const Payload& payload,
                                              sc_core::sc_time& delay) const {
  std::uint64_t index = 0;
  const Entry* entry = find(payload.get_address(), index);
  if (entry == nullptr) return tlm::TLM_ADDRESS_ERROR_RESPONSE;
  if (const auto status = check_plain(payload); status != tlm::TLM_OK_RESPONSE) return status;
  if (payload.get_data_length() != kRegisterBytes) return tlm::TLM_BURST_ERROR_RESPONSE;

  if (payload.is_read()) {
    if (!entry->read) return tlm::TLM_COMMAND_ERROR_RESPONSE;
    if (entry->is_volatile) synchronise(delay);
    store_unaligned(data_of(payload), entry->read(index));
  } else if (payload.is_write()) {
    if (!entry->write) return tlm::TLM_COMMAND_ERROR_RESPONSE;
    if (!entry->write(index, load_unaligned<std::uint64_t>(data_of(payload)), delay)) {
      return tlm::TLM_GENERIC_ERROR_RESPONSE;
    }
  }
  return tlm::TLM_OK_RESPONSE;
}

void RegisterFile::b_transport(Payload& payload, sc_core::sc_time& delay) const {
  payload.set_response_status(access(payload, delay));
}

unsigned RegisterFile::transport_dbg(Payload& payload) const {
  std::uint64_t index = 0;
  const Entry* entry = find(payload.get_address(), index);
  if (entry == nullptr || !entry->read || !payload.is_read() ||
      payload.get_data_length() < kRegisterBytes) {
    return 0;
  }
  store_unaligned(data_of(payload), entry->read(index));
  return kRegisterBytes;
}

}  // namespace tvp
