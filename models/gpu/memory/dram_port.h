#pragma once

#include <tlm_utils/simple_initiator_socket.h>

#include <deque>

#include "models/common/bulk_initiator.h"
#include "models/gpu/memory/due.h"
#include "models/gpu/memory/lines.h"
#include "models/memory/memory.h"

namespace tvp::gpu {

// The L2's end of the sockets to DRAM. Data moves when it is asked for, so that a warp computes as
// it issues, and a four-phase transaction for each line says when it would have come.
class DramPort : public sc_core::sc_module {
 public:
  DramPort(const sc_core::sc_module_name& name, const Clock& clock, Memory& memory, int ports,
           std::function<void()> on_idle);

  // Errors count only in a read whose data is used.
  void read(std::uint64_t address, std::span<std::byte> out, bool is_used = true);
  void write(std::uint64_t address, std::span<const std::byte> in);
  void load(std::uint64_t address, const SharedBytes& bytes);

  // `start` may lie a little ahead of the kernel's time. A write's end is of no interest.
  Due time_read(std::uint64_t line, Sectors sectors, Cycles start, std::uint32_t layer);
  void time_write(std::uint64_t line, Sectors sectors, std::uint32_t layer);
  std::size_t in_progress() const { return all_.size() - idle_.size(); }

 private:
  struct Transaction : Transfer {
    std::shared_ptr<Pending> pending;
    Cycles lead = 0;
  };

  Transaction& send(tlm::tlm_command command, std::uint64_t line, Sectors sectors,
                    std::uint32_t layer);
  void on_response(Payload& payload, Cycles cycle);

  const Clock& clock_;
  std::size_t last_port_ = 0;
  std::function<void()> on_idle_;
  tlm_utils::simple_initiator_socket<DramPort, kBusWidth> data_socket_{"data"};
  std::deque<BulkInitiator> ports_;
  Payload plain_, used_;
  PayloadPool payloads_;
  std::deque<Transaction> all_;
  std::vector<Transaction*> idle_;
};

}  // namespace tvp::gpu
