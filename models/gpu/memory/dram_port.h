#pragma once

#include <tlm_utils/simple_initiator_socket.h>

#include <deque>

#include "models/gpu/memory/dram_front_end.h"
#include "models/gpu/memory/due.h"

namespace tvp::gpu {

// The GPU's end of the sockets to DRAM. An uncorrectable error in a read is reported to the
// memory's EccLog, which stops the GPU. Any other failed access throws std::logic_error.
class DramPort : public sc_core::sc_module, private tlm::tlm_mm_interface {
 public:
  struct Fetched {
    Sectors sectors;  // more than were asked for, if the line is compressed
    Due due;
  };

  DramPort(const sc_core::sc_module_name& name, const Clock& clock, Memory& memory, int ports,
           std::function<void()> on_idle);

  // Each of these is one timed transaction. `start` may lie a little ahead of the kernel's time,
  // and nothing waits for the end of a write or a migration but the end of the launch.
  Fetched fetch(std::uint64_t line, Sectors sectors, bool may_compress, std::byte* out,
                Cycles start, std::uint32_t layer);
  void write_back(std::uint64_t line, const LineBytes& dirty, bool may_compress,
                  const std::byte* data, std::uint32_t layer);
  void migrate(tlm::tlm_command command, std::uint64_t address, std::span<std::byte> page);
  std::size_t in_progress() const { return all_.size() - idle_.size(); }

  // For the host between launches, by transport_dbg and in no time. Errors count in its reads.
  void read(std::uint64_t address, std::span<std::byte> out);
  void write(std::uint64_t address, std::span<const std::byte> in);
  void load(std::uint64_t address, const SharedBytes& bytes);
  // For a debugger: it leaves no trace.
  void peek(std::uint64_t address, std::span<std::byte> out);

 private:
  struct Transaction : Payload {
    explicit Transaction(tlm_mm_interface* owner) : Payload(owner) { set_extension(&access); }
    ~Transaction() override { clear_extension(&access); }

    DramAccess access;
    std::shared_ptr<Pending> pending;  // of a fetch
    Cycles lead = 0;                   // of its start over the kernel's time
  };

  Transaction& send(tlm::tlm_command command, std::uint64_t address,
                    std::span<const std::byte> data, const DramAccess& access);
  tlm::tlm_sync_enum nb_transport_bw(Payload& payload, tlm::tlm_phase& phase,
                                     sc_core::sc_time& delay);
  void free(Payload* payload) override;
  void debug(Payload& payload, tlm::tlm_command command, std::uint64_t address,
             std::span<const std::byte> data);

  const Clock& clock_;
  std::function<void()> on_idle_;
  DramFrontEnd front_end_;
  tlm_utils::simple_initiator_socket<DramPort, kBusWidth, DramProtocol> socket_{"socket"};
  tlm_utils::simple_initiator_socket<DramPort, kBusWidth> debug_socket_{"debug"};
  Payload plain_, host_read_;
  std::deque<Transaction> all_;
  std::vector<Transaction*> idle_;
};

}  // namespace tvp::gpu
