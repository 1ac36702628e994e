#include "models/tpu/host/host_dma.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "models/isa/address_map.h"

namespace tvp {
namespace {

// PCIe's largest request. None may cross a multiple of this in the host's addresses.
constexpr std::uint64_t kPieceBytes = 4096;
// Enough for 256 GB/s from a host memory that takes a microsecond.
constexpr int kMostPiecesInFlight = 64;

// A write there returns only once the flag is raised, and a reset would wait for the copy for ever.
bool is_flag_wait(std::uint64_t address) {
  if (address < isa::kCoreWindows || address >= isa::kHbm) return false;
  const isa::Register& wait = isa::kFlagWait;
  const std::uint64_t offset =
      (address - isa::kCoreWindows) % isa::kCoreWindowSize - isa::kSyncFlags - wait.offset;
  return offset % wait.stride == 0 && offset / wait.stride < wait.count;
}

}  // namespace

HostDma::HostDma(const sc_core::sc_module_name& name, const ChipContext& chip,
                 std::function<void(bool)> on_end)
    : sc_module(name), chip_(chip), on_end_(std::move(on_end)) {}

// Few chips of a pod ever copy, so threads are made only when one does.
void HostDma::start(const Copy& copy) {
  is_busy_ = true;
  has_failed_ = false;
  threads_.run([this, copy] {
    run(copy);
    is_busy_ = false;
    on_end_(!has_failed_);
  });
}

double HostDma::cycles_on_link(std::uint64_t bytes) const {
  return static_cast<double>(bytes) * static_cast<double>(chip_.clock.hertz()) /
         static_cast<double>(chip_.config.host.bandwidth);
}

// Pieces are started at the rate of the link, whatever the memories' latency.
void HostDma::run(const Copy& copy) {
  const Clock& clock = chip_.clock;
  double next_start = 0;
  for (std::uint64_t done = 0; done < copy.bytes && !has_failed_;) {
    const std::uint64_t host = copy.host + done;
    const Copy piece = {host, copy.chip + done,
                        std::min(kPieceBytes - host % kPieceBytes, copy.bytes - done),
                        copy.direction};
    ++pieces_in_flight_;
    threads_.run([this, piece] {
      move_piece(piece);
      --pieces_in_flight_;
      piece_ended_.notify();
    });
    done += piece.bytes;
    next_start =
        std::max(next_start, static_cast<double>(clock.now())) + cycles_on_link(piece.bytes);
    wait(clock.until(static_cast<Cycles>(next_start)));
    while (pieces_in_flight_ == kMostPiecesInFlight) wait(piece_ended_);
  }
  while (pieces_in_flight_ > 0) wait(piece_ended_);
  if (has_failed_) return;
  wait(clock.until(clock.now() +
                   std::llround(chip_.config.host.latency * static_cast<double>(clock.hertz()))));
}

void HostDma::move_piece(const Copy& piece) {
  std::array<std::byte, kPieceBytes> data{};
  access(tlm::TLM_READ_COMMAND, piece, data.data());
  if (has_failed_) return;
  link_free_at_ =
      std::max(link_free_at_, static_cast<double>(chip_.clock.now())) + cycles_on_link(piece.bytes);
  wait(chip_.clock.until(static_cast<Cycles>(std::ceil(link_free_at_))));
  access(tlm::TLM_WRITE_COMMAND, piece, data.data());
}

// Returns at the time at which the access ends.
void HostDma::access(tlm::tlm_command command, const Copy& piece, std::byte* data) {
  const bool on_chip =
      (piece.direction == isa::CopyDirection::kToChip) == (command == tlm::TLM_WRITE_COMMAND);
  if (on_chip ? is_flag_wait(piece.chip) : host_.size() == 0) has_failed_ = true;
  if (has_failed_) return;
  Payload payload;
  payload.set_extension(new HostRead);  // the payload deletes it
  prepare(payload, command, on_chip ? piece.chip : piece.host, data, piece.bytes);
  sc_core::sc_time delay;
  on_chip ? chip_bus_->b_transport(payload, delay) : host_->b_transport(payload, delay);
  if (!payload.is_response_ok()) has_failed_ = true;
  wait(delay);
}

}  // namespace tvp
