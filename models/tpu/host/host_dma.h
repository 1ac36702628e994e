#pragma once

#include <tlm_utils/simple_initiator_socket.h>

#include <functional>

#include "models/common/base_protocol.h"
#include "models/common/thread_pool.h"
#include "models/isa/registers.h"
#include "models/tpu/chip_context.h"

namespace tvp {

// Copies between the host's memory and the chip's, over a link of `host.bandwidth`.
class HostDma : public sc_core::sc_module {
 public:
  using HostSocket = tlm_utils::simple_initiator_socket_optional<HostDma, kBusWidth>;
  struct Copy {
    std::uint64_t host = 0, chip = 0, bytes = 0;
    isa::CopyDirection direction{};
  };

  HostDma(const sc_core::sc_module_name& name, const ChipContext& chip,
          std::function<void(bool succeeded)> on_end);

  HostSocket& host_socket() { return host_; }
  void bind_chip(TargetSocket& bus) { chip_bus_.bind(bus); }

  bool is_busy() const { return is_busy_; }
  void start(const Copy& copy);
  // It ends, as failed, once the accesses under way have returned.
  void abort() { has_failed_ = true; }

 private:
  void run(const Copy& copy);
  void move_piece(const Copy& piece);
  void access(tlm::tlm_command command, const Copy& piece, std::byte* data);
  double cycles_on_link(std::uint64_t bytes) const;

  const ChipContext& chip_;
  std::function<void(bool)> on_end_;
  HostSocket host_{"host"};
  tlm_utils::simple_initiator_socket<HostDma, kBusWidth> chip_bus_{"chip"};
  bool is_busy_ = false;
  bool has_failed_ = false;
  ThreadPool threads_;
  int pieces_in_flight_ = 0;
  sc_core::sc_event piece_ended_;
  double link_free_at_ = 0;  // in cycles
};

}  // namespace tvp
