#pragma once

#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>

#include <systemc>
#include <tlm>

// Not for direct use. The models have 64-bit sockets, and this gives them those of any width.
namespace tensorvp::detail {

inline constexpr unsigned kWidth = 64;
using AnyTarget = tlm::tlm_base_target_socket_b<kWidth>;

// Non-blocking transactions become blocking ones on the way. Either end may stay unbound.
template <unsigned From, unsigned To>
class Bridge : public sc_core::sc_module {
 public:
  using In = tlm_utils::simple_target_socket_optional<Bridge, From>;
  using Out = tlm_utils::simple_initiator_socket_optional<Bridge, To>;

  In in{"in"};
  Out out{"out"};

  explicit Bridge(const sc_core::sc_module_name& name) : sc_module(name) {
    in.register_b_transport(this, &Bridge::transport);
    in.register_transport_dbg(this, &Bridge::debug);
    in.register_get_direct_mem_ptr(this, &Bridge::grant);
    out.register_invalidate_direct_mem_ptr(this, &Bridge::revoke);
  }

 private:
  void transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
    if (out.size() == 0) return payload.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
    out->b_transport(payload, delay);
  }
  unsigned debug(tlm::tlm_generic_payload& payload) {
    return out.size() == 0 ? 0 : out->transport_dbg(payload);
  }
  bool grant(tlm::tlm_generic_payload& payload, tlm::tlm_dmi& dmi) {
    return out.size() > 0 && out->get_direct_mem_ptr(payload, dmi);
  }
  void revoke(sc_dt::uint64 first, sc_dt::uint64 last) {
    if (in.size() > 0) in->invalidate_direct_mem_ptr(first, last);
  }
};

// The ends of a bridge as users see them.
template <unsigned Width>
using Target = typename Bridge<Width, kWidth>::In;
template <unsigned Width>
using Initiator = typename Bridge<kWidth, Width>::Out;

}  // namespace tensorvp::detail
