#pragma once

#include <cstdint>
#include <systemc>
#include <tlm>

#include "support/bytes.h"
#include "support/generated_bytes.h"

namespace tvp {

inline constexpr unsigned kBusWidth = 64;
using Payload = tlm::tlm_generic_payload;
using TargetSocket = tlm::tlm_target_socket<kBusWidth>;
// Also one that may stay unbound, or that takes several initiators.
using AnyTargetSocket = tlm::tlm_base_target_socket_b<kBusWidth>;

// Sets every attribute that the base protocol wants set before a payload is sent.
inline void prepare(Payload& payload, tlm::tlm_command command, std::uint64_t address,
                    const void* data, std::size_t length) {
  payload.set_command(command);
  payload.set_address(address);
  payload.set_data_ptr(static_cast<unsigned char*>(const_cast<void*>(data)));
  payload.set_data_length(static_cast<unsigned>(length));
  payload.set_streaming_width(static_cast<unsigned>(length));
  payload.set_byte_enable_ptr(nullptr);
  payload.set_byte_enable_length(0);
  payload.set_dmi_allowed(false);
  payload.set_response_status(tlm::TLM_INCOMPLETE_RESPONSE);
}

inline std::byte* data_of(const Payload& payload) {
  return reinterpret_cast<std::byte*>(payload.get_data_ptr());
}

// For a target that takes whole accesses only: the error for byte enables or streaming, or OK.
inline tlm::tlm_response_status check_plain(const Payload& payload) {
  if (payload.get_byte_enable_ptr() != nullptr) return tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE;
  if (payload.get_streaming_width() < payload.get_data_length()) {
    return tlm::TLM_BURST_ERROR_RESPONSE;
  }
  return tlm::TLM_OK_RESPONSE;
}

// On a debug write without data: a memory that knows it takes these contents, from that address on.
struct GeneratedData : tlm::tlm_extension<GeneratedData> {
  GeneratedBytes contents;
  bool is_taken = false;

  tlm_extension_base* clone() const override { return new GeneratedData(*this); }
  void copy_from(const tlm_extension_base& other) override {
    *this = static_cast<const GeneratedData&>(other);
  }
};

// An ignorable extension of a read: the host will use the data, so errors count in a debug one too.
struct HostRead : tlm::tlm_extension<HostRead> {
  tlm_extension_base* clone() const override { return new HostRead; }
  void copy_from(const tlm_extension_base& /*other*/) override {}
};

// An ignorable extension of a debug write: its data will never change, so a memory may keep a
// reference to it instead of a copy.
struct ImmutableData : tlm::tlm_extension<ImmutableData> {
  SharedBytes bytes;

  tlm_extension_base* clone() const override { return new ImmutableData(*this); }
  void copy_from(const tlm_extension_base& other) override {
    bytes = static_cast<const ImmutableData&>(other).bytes;
  }
};

}  // namespace tvp
