#include "models/tpu/host/host_dma.h"

#include <algorithm>
#include <cmath>
#include <vector>

namespace tvp {
namespace {

// PCIe's largest request.
constexpr std::uint64_t kPieceBytes = 4096;

}  // namespace

HostDma::HostDma(const sc_core::sc_module_name& name, const ChipContext& chip,
                 std::function<void(bool)> on_end)
    : sc_module(name), chip_(chip), on_end_(std::move(on_end)) {}

// Few chips of a pod ever copy, so each copy has a thread of its own.
void HostDma::start(const Copy& copy) {
  is_busy_ = true;
  is_aborted_ = false;
  sc_core::sc_spawn([this, copy] {
    const bool succeeded = run(copy);
    is_busy_ = false;
    on_end_(succeeded);
  });
}

// Pieces are pipelined: one crosses the link once it has been read and the link is free, and the
// next is read meanwhile.
bool HostDma::run(const Copy& copy) {
  const HostConfig& link = chip_.config.host;
  const Clock& clock = chip_.clock;
  const auto hertz = static_cast<double>(clock.hertz());
  const bool to_chip = copy.direction == isa::CopyDirection::kToChip;
  std::vector<std::byte> piece(kPieceBytes);
  Payload payload;
  payload.set_extension(new HostRead);  // the payload deletes it

  // Returns the cycle at which the access ends, or kNever if it fails.
  const auto access = [&](tlm::tlm_command command, std::uint64_t offset, std::size_t bytes) {
    const bool on_chip = to_chip == (command == tlm::TLM_WRITE_COMMAND);
    if (!on_chip && host_.size() == 0) return kNever;
    prepare(payload, command, (on_chip ? copy.chip : copy.host) + offset, piece.data(), bytes);
    sc_core::sc_time delay;
    on_chip ? chip_bus_->b_transport(payload, delay) : host_->b_transport(payload, delay);
    return payload.is_response_ok() ? clock.after(delay) : kNever;
  };

  auto link_free = static_cast<double>(clock.now());
  Cycles landed = clock.now();
  for (std::uint64_t done = 0; done < copy.bytes; done += kPieceBytes) {
    const std::size_t bytes = std::min(kPieceBytes, copy.bytes - done);
    const Cycles asked = clock.now();
    const Cycles read = access(tlm::TLM_READ_COMMAND, done, bytes);
    if (read == kNever || is_aborted_) return false;
    const double crossing =
        static_cast<double>(bytes) * hertz / static_cast<double>(link.bandwidth);
    link_free = std::max(link_free, static_cast<double>(read)) + crossing;
    // The next read starts one crossing after this one, whatever the memories' latency.
    wait(clock.until(asked + static_cast<Cycles>(crossing)));
    const Cycles written = access(tlm::TLM_WRITE_COMMAND, done, bytes);
    if (written == kNever) return false;
    landed = std::max(landed, static_cast<Cycles>(std::ceil(link_free)) + (written - clock.now()));
  }
  wait(clock.until(landed + std::llround(link.latency * hertz)));
  return !is_aborted_;
}

}  // namespace tvp
