#include "models/gpu/memory/l2_cache.h"

namespace tvp::gpu {
namespace {

constexpr std::uint64_t kL2Ways = 16;

Sectors first_sectors(int count) { return (1U << count) - 1; }

}  // namespace

L2Cache::L2Cache(const GpuConfig& config, const Clock& clock, DramPort& dram, const EccOptions& ecc)
    : config_(config),
      clock_(clock),
      dram_(dram),
      tags_(config.l2.size / kLineBytes, kL2Ways),
      lines_(tags_.size()),
      sram_(std::max(config.l2.size, kLineBytes), ecc),
      slices_free_(config.l2_slices),
      sector_ticks_(ceil_div(kSectorBytes * kTicksPerCycle * config.l2_slices, config.l2.width)) {}

void L2Cache::begin_launch(KernelCounters& counters, std::uint32_t layer) {
  counters_ = &counters;
  layer_ = layer;
}

// SMs run a little ahead, one after another, so a slice is booked from the kernel's time on. If it
// were booked from a request's own, the next SM would queue behind requests that come later.
L2Cache::Opened L2Cache::open(const Request& request) {
  const Sectors written = request.written.touched();
  Ticks& free = slices_free_[(config_.l2.size > 0 ? tags_.set_of(request.line) : request.line) %
                             slices_free_.size()];
  free = std::max(free, clock_.now() * kTicksPerCycle);
  const Cycles served = std::max(request.at, free / kTicksPerCycle) + request.atomic_cycles;
  free += std::max(std::popcount(request.read | written) * sector_ticks_,
                   request.atomic_cycles * kTicksPerCycle);

  const auto [entry, is_hit] = tags_.find(request.line);
  if (!is_hit) {
    evict(entry, true);
    tags_.set(entry, request.line);
  }
  Line& line = lines_[entry];
  const Sectors missing = request.read & ~line.valid;
  if (config_.l2.size > 0) {
    counters_->l2.hits += std::popcount((request.read | written) & ~missing);
    counters_->l2.misses += std::popcount(missing);
  }
  if (missing != 0) fetch(entry, missing, served);
  const Sectors filled = request.written.filled();
  hold(entry, request.read | (written & ~filled));
  line.held |= filled;
  line.written.add(request.written);
  line.valid |= line.written.filled();
  if (sram_.has_faults()) {
    for_each_sector(request.read | (written & ~filled), [&](std::size_t at) {
      sram_.before_read(data_of(entry) + at, kSectorBytes, served);
    });
    for_each_sector(written, [&](std::size_t at) {
      sram_.before_write(data_of(entry) + at, kSectorBytes, served);
    });
  }
  Due due = {served};
  line.due.settle();
  if (request.read != 0) due.include(line.due);
  return {data_of(entry), due.after(config_.l2.latency), served};
}

void L2Cache::close() {
  if (config_.l2.size == 0) evict(0, true);
}

// A compressed line comes whole, in the sectors that it takes.
void L2Cache::fetch(std::size_t entry, Sectors missing, Cycles start) {
  Line& line = lines_[entry];
  Sectors moved = missing;
  if (config_.compresses) {
    std::array<std::byte, kLineBytes> stored{};
    dram_.read(tags_.key_of(entry) * kLineBytes, stored, false);
    if (const Sectors packed = first_sectors(compressed_sectors(stored.data()));
        packed != kWholeLine) {
      moved = packed;
      missing = kWholeLine;
    }
  }
  line.valid |= missing;
  line.due.include(dram_.time_read(tags_.key_of(entry), moved, start, layer_));
}

void L2Cache::hold(std::size_t entry, Sectors sectors) {
  sectors &= ~lines_[entry].held;
  lines_[entry].held |= sectors;
  const auto bring = [&](std::size_t at, std::size_t bytes) {
    if (sram_.has_faults()) sram_.before_write(data_of(entry) + at, bytes, clock_.now());
    dram_.read(tags_.key_of(entry) * kLineBytes + at, {data_of(entry) + at, bytes});
  };
  if (sectors == kWholeLine) return bring(0, kLineBytes);
  for_each_sector(sectors, [&](std::size_t at) { bring(at, kSectorBytes); });
}

void L2Cache::evict(std::size_t entry, bool takes_time) {
  const std::uint64_t number = tags_.key_of(entry);
  const Sectors dirty = lines_[entry].written.touched();
  if (dirty != 0) {
    const bool may_compress = takes_time && config_.compresses && lines_[entry].valid == kWholeLine;
    if (may_compress) hold(entry, kWholeLine);
    for_each_sector(dirty, [&](std::size_t at) {
      if (sram_.has_faults()) sram_.before_read(data_of(entry) + at, kSectorBytes, clock_.now());
      dram_.write(number * kLineBytes + at, {data_of(entry) + at, kSectorBytes});
    });
    const Sectors packed =
        may_compress ? first_sectors(compressed_sectors(data_of(entry))) : kWholeLine;
    if (takes_time) dram_.time_write(number, packed == kWholeLine ? dirty : packed, layer_);
  }
  lines_[entry] = {};
  tags_.set(entry, Tags::kEmpty);
}

void L2Cache::flush(std::uint64_t address, std::uint64_t bytes) {
  const std::uint64_t first = address / kLineBytes, count = ceil_div(bytes, kLineBytes);
  for (std::uint64_t i = 0; i < std::min<std::uint64_t>(count, tags_.size()); ++i) {
    const std::size_t entry = count < tags_.size() ? tags_.find(first + i).entry : i;
    if (tags_.key_of(entry) - first < count) evict(entry, false);
  }
}

}  // namespace tvp::gpu
