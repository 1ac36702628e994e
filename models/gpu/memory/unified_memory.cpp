#include "models/gpu/memory/unified_memory.h"

#include <cmath>

#include "support/callback.h"

namespace tvp::gpu {

UnifiedMemory::UnifiedMemory(const UnifiedConfig& config, const HostLink& link, const Clock& clock,
                             L2Cache& l2, DramPort& dram)
    : config_(config),
      link_(link),
      clock_(clock),
      l2_(l2),
      dram_(dram),
      alarm_(clock, callback<&UnifiedMemory::serve_batches>(this)) {}

void UnifiedMemory::begin_job(std::uint64_t first_free, std::uint64_t end) {
  buffers_.clear();
  blocks_.clear();
  by_address_.clear();
  batches_.clear();
  next_frame_ = first_free;
  end_ = end;
}

void UnifiedMemory::add(const DeviceBuffer& buffer) {
  Managed& managed = buffers_[buffer.slot];
  managed.buffer = &buffer;
  if (buffer.initial.size() > 0) managed.host.back(0, buffer.initial);
}

Cycles UnifiedMemory::begin_launch(KernelCounters& counters, Cycles now) {
  counters_ = &counters;
  Copies copies;
  for (auto& [slot, managed] : buffers_) {
    if ((config_.has_faults && !managed.buffer->is_prefetched) ||
        std::exchange(managed.has_moved, true))
      continue;
    for (std::uint64_t offset = 0;
         offset < managed.buffer->bytes && next_frame_ + kBlockBytes <= end_;
         offset += kBlockBytes) {
      Block& block = block_at(slot_address(slot) + offset, copies);
      block.resident = pages_in(block);
      copy(block, block.resident, true, copies);
    }
  }
  return now + cycles_for(copies);
}

UnifiedMemory::Block& UnifiedMemory::block_at(std::uint64_t address, Copies& copies) {
  if (const auto found = by_address_.find(address); found != by_address_.end()) {
    blocks_.splice(blocks_.end(), blocks_, found->second);
    return blocks_.back();
  }
  const bool is_full = next_frame_ + kBlockBytes > end_;
  const std::uint64_t frame =
      is_full ? blocks_.front().frame : std::exchange(next_frame_, next_frame_ + kBlockBytes);
  if (is_full) evict_oldest(copies);
  return *(by_address_[address] = blocks_.insert(blocks_.end(), {address, frame}));
}

UnifiedMemory::Pages UnifiedMemory::pages_in(const Block& block) const {
  const std::uint64_t left =
      buffers_.at(block.address >> kSlotBits).buffer->bytes - offset_in_slot(block.address);
  return static_cast<Pages>(bit(ceil_div(std::min(left, kBlockBytes), kPageBytes)) - 1);
}

// The largest subtree around the page that is then more than half resident.
UnifiedMemory::Pages UnifiedMemory::prefetch_around(const Block& block, int page) const {
  Pages wanted = Pages{1} << page;
  const Pages present = block.resident | wanted;
  for (int size = 2; config_.prefetches && size <= std::ssize(block.due); size *= 2) {
    const Pages subtree =
        static_cast<Pages>((bit(size) - 1) << page / size * size) & pages_in(block);
    if (2 * std::popcount(present & subtree) > std::popcount(subtree)) wanted = subtree;
  }
  return wanted & ~block.resident;
}

UnifiedMemory::Translation UnifiedMemory::translate(std::uint64_t address, Cycles now) {
  Copies copies;
  Block& block = block_at(address - address % kBlockBytes, copies);
  const int page = static_cast<int>(address % kBlockBytes / kPageBytes);
  if ((block.resident >> page & 1) == 0) {
    ++counters_->page_faults;
    if (batches_.empty() || batches_.back().faults == config_.batch) batches_.push_back({now});
    if (batches_.size() == 1) alarm_.at(closing_of(batches_.front()));
    Batch& batch = batches_.back();
    const Pages pages = prefetch_around(block, page);
    block.resident |= pages;
    copy(block, pages, true, copies);
    for_each_lane(pages, [&](int one) { block.due[one] = {0, batch.done}; });
    ++batch.faults;
    batch.copies = {batch.copies.count + copies.count, batch.copies.bytes + copies.bytes};
  }
  block.due[page].settle();
  return {block.frame + address % kBlockBytes, block.due[page]};
}

void UnifiedMemory::copy(const Block& block, Pages pages, bool to_device, Copies& copies) {
  SparseStorage& host = buffers_.at(block.address >> kSlotBits).host;
  std::vector<std::byte> bytes(kPageBytes);
  for_each_lane(pages, [&](int page) {
    const std::uint64_t offset = offset_in_slot(block.address) + page * kPageBytes,
                        physical = block.frame + page * kPageBytes;
    if (to_device) host.read(offset, bytes);
    dram_.migrate(to_device ? tlm::TLM_WRITE_COMMAND : tlm::TLM_READ_COMMAND, physical, bytes);
    if (!to_device) host.write(offset, bytes);
  });
  copies.count += std::popcount(pages & ~(pages << 1));
  copies.bytes += std::popcount(pages) * kPageBytes;
  (to_device ? counters_->migrated_bytes : counters_->evicted_bytes) +=
      std::popcount(pages) * kPageBytes;
}

void UnifiedMemory::evict_oldest(Copies& copies) {
  const Block& block = blocks_.front();
  l2_.evict_range(block.frame, kBlockBytes);
  copy(block, block.resident, false, copies);
  by_address_.erase(block.address);
  blocks_.pop_front();
  ++evictions_;
}

Cycles UnifiedMemory::cycles_for(const Copies& copies) const {
  const double seconds = static_cast<double>(copies.count) * link_.latency +
                         static_cast<double>(copies.bytes) / link_.bytes_per_second;
  return std::llround(seconds * static_cast<double>(clock_.hertz()));
}

// The driver takes one batch at a time. Faults join it until its copies start.
Cycles UnifiedMemory::closing_of(const Batch& batch) const {
  return std::max(batch.opened, driver_free_) +
         std::llround(config_.fault_latency * static_cast<double>(clock_.hertz()));
}

void UnifiedMemory::serve_batches(Cycles now) {
  while (!batches_.empty() && closing_of(batches_.front()) <= now) {
    const Batch batch = std::move(batches_.front());
    batches_.pop_front();
    driver_free_ = now + cycles_for(batch.copies);
    batch.done->arrive(driver_free_);
  }
  if (!batches_.empty()) alarm_.at(closing_of(batches_.front()));
}

void UnifiedMemory::read(std::uint64_t slot, std::span<std::byte> out) {
  buffers_.at(slot).host.read(0, out);
  for (const Block& block : blocks_) {
    if (block.address >> kSlotBits != slot) continue;
    l2_.flush(block.frame, kBlockBytes);
    for_each_lane(block.resident, [&](int page) {
      const std::uint64_t offset = offset_in_slot(block.address) + page * kPageBytes;
      dram_.read(block.frame + page * kPageBytes,
                 out.subspan(offset, std::min(kPageBytes, out.size() - offset)));
    });
  }
}

}  // namespace tvp::gpu
