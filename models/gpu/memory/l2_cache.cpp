#include "models/gpu/memory/l2_cache.h"

namespace tvp::gpu {
namespace {

constexpr std::uint64_t kL2Ways = 16;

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

// SMs run ahead of the kernel one after another, so requests do not arrive in the order of their
// cycles. A slice is therefore booked from the kernel's present. Booking it from the request's own
// cycle would make the next SM's earlier requests queue behind later ones.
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
  const Sectors partly_written = written & ~request.written.filled();
  const Sectors merged = partly_written & (line.valid | line.written.touched());
  if (request.is_watched) show_old_bytes(entry, partly_written & ~line.valid);
  line.written.add(request.written);
  line.valid |= line.written.filled();
  if (sram_.has_faults()) {
    for_each_sector(request.read | merged, [&](std::size_t at) {
      sram_.before_read(data_of(entry) + at, kSectorBytes, served);
    });
    for_each_sector(written, [&](std::size_t at) {
      sram_.before_write(data_of(entry) + at, kSectorBytes, served);
    });
  }
  Due due = {served};
  line.due.settle();
  if (request.read != 0) due.include(line.due);
  return {data_of(entry), line.valid, due.after(config_.l2.latency), served};
}

void L2Cache::close() {
  if (config_.l2.size == 0) evict(0, true);
}

// The bytes from DRAM fill in around those that have been written meanwhile.
void L2Cache::fetch(std::size_t entry, Sectors missing, Cycles start) {
  Line& line = lines_[entry];
  std::array<std::byte, kLineBytes> bytes{};
  DramPort::Fetched fetched =
      dram_.fetch(tags_.key_of(entry), missing, config_.compresses, bytes.data(), start, layer_);
  const Sectors arrived = fetched.sectors & ~line.valid;
  if (sram_.has_faults()) {
    for_each_sector(arrived & line.written.touched(), [&](std::size_t at) {
      sram_.before_read(data_of(entry) + at, kSectorBytes, clock_.now());
    });
    for_each_sector(arrived, [&](std::size_t at) {
      sram_.before_write(data_of(entry) + at, kSectorBytes, clock_.now());
    });
  }
  LineBytes::all_of(arrived).without(line.written).copy(bytes.data(), data_of(entry));
  line.valid |= arrived;
  line.due.include(std::move(fetched.due));
}

// The watchdog compares a store with the bytes under it, which the cache may never have fetched.
// They are put in place for it alone: they do not become valid, so no warp can read them.
void L2Cache::show_old_bytes(std::size_t entry, Sectors sectors) {
  LineBytes::all_of(sectors)
      .without(lines_[entry].written)
      .for_each_run([&](std::size_t at, std::size_t bytes) {
        dram_.peek(tags_.key_of(entry) * kLineBytes + at, {data_of(entry) + at, bytes});
      });
}

void L2Cache::evict(std::size_t entry, bool takes_time) {
  const std::uint64_t number = tags_.key_of(entry);
  const Line& line = lines_[entry];
  const Sectors dirty = line.written.touched();
  for_each_sector(sram_.has_faults() ? dirty : 0, [&](std::size_t at) {
    sram_.before_read(data_of(entry) + at, kSectorBytes, clock_.now());
  });
  if (dirty != 0 && takes_time) {
    // A sector that is here whole goes back whole, which spares DRAM a partial write.
    LineBytes bytes = LineBytes::all_of(dirty & line.valid);
    bytes.add(line.written);
    dram_.write_back(number, bytes, config_.compresses && line.valid == kWholeLine, data_of(entry),
                     layer_);
  } else if (dirty != 0) {
    line.written.for_each_run([&](std::size_t at, std::size_t bytes) {
      dram_.write(number * kLineBytes + at, {data_of(entry) + at, bytes});
    });
  }
  lines_[entry] = {};
  tags_.set(entry, Tags::kEmpty);
}

void L2Cache::evict_range(std::uint64_t address, std::uint64_t bytes) {
  evict_lines(address, bytes, true);
}

void L2Cache::flush(std::uint64_t address, std::uint64_t bytes) {
  evict_lines(address, bytes, false);
}

void L2Cache::evict_lines(std::uint64_t address, std::uint64_t bytes, bool takes_time) {
  const std::uint64_t first = address / kLineBytes, count = ceil_div(bytes, kLineBytes);
  for (std::uint64_t i = 0; i < std::min<std::uint64_t>(count, tags_.size()); ++i) {
    const std::size_t entry = count < tags_.size() ? tags_.find(first + i).entry : i;
    if (tags_.key_of(entry) - first < count) evict(entry, takes_time);
  }
}

}  // namespace tvp::gpu
