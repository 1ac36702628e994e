#pragma once

#include <tlm_utils/simple_target_socket.h>

#include <deque>
#include <optional>

#include "models/common/bulk_initiator.h"
#include "models/gpu/memory/lines.h"
#include "models/memory/memory.h"

namespace tvp::gpu {

// The protocol between a GPU and its DRAM has the four phases, with one rule of its own: the data
// moves, and the status is set, within the call that carries BEGIN_REQ. That is what lets a warp
// compute as it issues. BEGIN_RESP comes when DRAM has served the access, with the final status.
struct DramProtocol {
  using tlm_payload_type = Payload;
  using tlm_phase_type = tlm::tlm_phase;
};

// Every payload of that protocol has one.
struct DramAccess : tlm::tlm_extension<DramAccess> {
  std::uint32_t layer = AccessPattern::kNoLayer;
  // If set, the payload is one line, of which only these bytes move. DRAM moves whole sectors.
  std::optional<LineBytes> line_bytes;
  // For a read, or a write that holds the whole line. A line that is stored compressed is read
  // whole, and the front end then sets all of line_bytes.
  bool may_compress = false;

  tlm_extension_base* clone() const override { return new DramAccess(*this); }
  void copy_from(const tlm_extension_base& other) override {
    *this = static_cast<const DramAccess&>(other);
  }
};

// The front end of the memory controllers. It performs accesses in the order of their arrival, and
// queues each for its time in DRAM. Each of its ports passes on one access a cycle.
class DramFrontEnd : public sc_core::sc_module {
 public:
  DramFrontEnd(const sc_core::sc_module_name& name, const Clock& clock, Memory& memory, int ports);

  tlm::tlm_target_socket<kBusWidth, DramProtocol>& socket() { return socket_; }

 private:
  struct Queued : Transfer {
    Payload* origin = nullptr;
  };

  tlm::tlm_sync_enum nb_transport_fw(Payload& payload, tlm::tlm_phase& phase,
                                     sc_core::sc_time& delay);
  Sectors sectors_in_dram(const Payload& payload, DramAccess& access) const;
  tlm::tlm_response_status move_data(const Payload& payload, const DramAccess& access);
  void enqueue(Payload& payload, std::uint32_t layer, std::optional<Sectors> sectors);
  void on_served(BulkPayload& bulk, Cycles cycle);

  const Clock& clock_;
  Memory& memory_;
  tlm_utils::simple_target_socket<DramFrontEnd, kBusWidth, DramProtocol> socket_{"socket"};
  std::deque<BulkInitiator> ports_;
  std::size_t last_port_ = 0;
  PayloadPool payloads_;
  std::deque<Queued> all_;
  std::vector<Queued*> idle_;
};

}  // namespace tvp::gpu
