#pragma once

#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <systemc>
#include <tlm>

// Not for direct use. The models have 64-bit sockets, and this gives them those of any width.
namespace tensorvp::detail {

inline constexpr unsigned kWidth = 64;
using AnyTarget = tlm::tlm_base_target_socket_b<kWidth>;

// How a target overlaps non-blocking transactions.
struct Overlap {
  // The most that lie between END_REQ and END_RESP.
  std::size_t depth;
  // Accesses to memory stay in order where they share a byte that one of them writes, and those to
  // registers always do. Null for an interconnect, which sees to the order itself.
  bool (*is_memory)(std::uint64_t address);
};

// The target's side of the four phases. It serves each transaction by a blocking call, from a
// thread of its own.
class PhaseServer {
 public:
  using Serve = std::function<void(tlm::tlm_generic_payload&, sc_core::sc_time&)>;
  using SendBack = std::function<tlm::tlm_sync_enum(tlm::tlm_generic_payload&, tlm::tlm_phase&,
                                                    sc_core::sc_time&)>;

  PhaseServer(const Overlap& overlap, Serve serve, SendBack send_back);
  ~PhaseServer();

  tlm::tlm_sync_enum receive(tlm::tlm_generic_payload& payload, const tlm::tlm_phase& phase,
                             const sc_core::sc_time& delay);
  // A blocking call. If a Router has made it from a non-blocking request, it takes its turn among
  // that initiator's others.
  void serve_blocking(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// Either end may stay unbound.
template <unsigned From, unsigned To>
class Bridge : public sc_core::sc_module {
 public:
  using In = tlm_utils::simple_target_socket_optional<Bridge, From>;
  using Out = tlm_utils::simple_initiator_socket_optional<Bridge, To>;

  In in{"in"};
  Out out{"out"};

  // From the models to a user's target. They make blocking calls, which may overlap.
  explicit Bridge(const sc_core::sc_module_name& name) : sc_module(name) {
    in.register_b_transport(this, &Bridge::transport);
    in.register_transport_dbg(this, &Bridge::debug);
    in.register_get_direct_mem_ptr(this, &Bridge::grant);
    out.register_invalidate_direct_mem_ptr(this, &Bridge::revoke);
  }

  // From a user's initiator to the models.
  Bridge(const sc_core::sc_module_name& name, const Overlap& overlap) : Bridge(name) {
    phases_.emplace(
        overlap, [this](auto& payload, auto& delay) { forward(payload, delay); },
        [this](auto& payload, auto& phase, auto& delay) {
          return in->nb_transport_bw(payload, phase, delay);
        });
    in.register_nb_transport_fw(this, &Bridge::receive);
  }

 private:
  tlm::tlm_sync_enum receive(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                             sc_core::sc_time& delay) {
    return phases_->receive(payload, phase, delay);
  }
  void transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
    phases_ ? phases_->serve_blocking(payload, delay) : forward(payload, delay);
  }
  void forward(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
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

  std::optional<PhaseServer> phases_;
};

// The ends of a bridge as users see them.
template <unsigned Width>
using Target = typename Bridge<Width, kWidth>::In;
template <unsigned Width>
using Initiator = typename Bridge<kWidth, Width>::Out;

}  // namespace tensorvp::detail
