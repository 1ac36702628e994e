#include "models/common/bus.h"

#include <algorithm>

#include "support/arithmetic.h"

namespace tvp {

Bus::Bus(const sc_core::sc_module_name& name, std::size_t initiators)
    : sc_module(name), inputs_("inputs", initiators) {
  for (auto& input : inputs_) {
    input.register_b_transport(this, &Bus::b_transport);
    input.register_transport_dbg(this, &Bus::transport_dbg);
    input.register_get_direct_mem_ptr(this, &Bus::get_direct_mem_ptr);
  }
  outputs_.register_invalidate_direct_mem_ptr(this, &Bus::invalidate_direct_mem_ptr);
}

void Bus::map(std::uint64_t base, std::uint64_t size, AnyTargetSocket& target) {
  decoder_.add(base, size);
  outputs_.bind(target);
}

void Bus::b_transport(Payload& payload, sc_core::sc_time& delay) {
  const std::uint64_t address = payload.get_address();
  const std::uint64_t span = std::min(payload.get_data_length(), payload.get_streaming_width());
  const AddressDecoder::Window* window = decoder_.find(address);
  if (window == nullptr || !fits(address - window->base, span, window->size)) {
    payload.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
    return;
  }
  payload.set_address(address - window->base);
  outputs_[window->port]->b_transport(payload, delay);
}

unsigned Bus::transport_dbg(Payload& payload) {
  const AddressDecoder::Window* window = decoder_.find(payload.get_address());
  if (window == nullptr) return 0;
  const std::uint64_t offset = payload.get_address() - window->base;
  const unsigned length = payload.get_data_length();
  payload.set_address(offset);
  payload.set_data_length(std::min<std::uint64_t>(length, window->size - offset));
  const unsigned moved = outputs_[window->port]->transport_dbg(payload);
  payload.set_data_length(length);
  return moved;
}

bool Bus::get_direct_mem_ptr(Payload& payload, tlm::tlm_dmi& dmi) {
  const std::uint64_t address = payload.get_address();
  const AddressDecoder::Window* window = decoder_.find(address);
  if (window == nullptr) {
    dmi.set_start_address(address);
    dmi.set_end_address(address);
    return false;
  }
  payload.set_address(address - window->base);
  const bool granted = outputs_[window->port]->get_direct_mem_ptr(payload, dmi);
  dmi.set_start_address(window->base + dmi.get_start_address());
  dmi.set_end_address(window->base +
                      std::min<std::uint64_t>(dmi.get_end_address(), window->size - 1));
  return granted;
}

void Bus::invalidate_direct_mem_ptr(int port, sc_dt::uint64 start, sc_dt::uint64 end) {
  const AddressDecoder::Window& window = decoder_.of_port(port);
  if (start >= window.size) return;
  const std::uint64_t last = std::min<std::uint64_t>(end, window.size - 1);
  for (auto& input : inputs_) {
    input->invalidate_direct_mem_ptr(window.base + start, window.base + last);
  }
}

}  // namespace tvp
