#include "models/gpu/memory/sram.h"

#include <algorithm>

namespace tvp::gpu {
namespace {

constexpr std::uintptr_t kHostLine = 64;

}  // namespace

Sram::Sram(std::uint64_t bytes, const EccOptions& options)
    : size_(bytes), options_(options), allocation_(std::calloc(bytes + kHostLine, 1), std::free) {
  if (!allocation_) throw std::bad_alloc();
  data_ = static_cast<std::byte*>(allocation_.get()) +
          -reinterpret_cast<std::uintptr_t>(allocation_.get()) % kHostLine;
}

void Sram::plan_fault(const PlannedFault& fault, std::uint64_t seed) {
  if (!ecc_) {
    view_.back(0, {nullptr, data_, size_});
    ecc_ = std::make_unique<EccUnit>(options_, size_, view_);
  }
  ecc_->schedule().add(fault, seed);
}

void Sram::before_read(const void* place, std::size_t bytes, Cycles now) {
  const std::uint64_t offset = static_cast<const std::byte*>(place) - data_;
  if (!ecc_->may_touch(offset, offset + bytes, now)) return;
  std::vector<std::byte> sensed(data_ + offset, data_ + offset + bytes);
  const std::vector<Poison> poison = ecc_->read(offset, bytes_in_a_row(bytes), sensed.data(), true);
  if (!poison.empty()) options_.log->on_poison_consumed(poison[0].source, "an SM");
  if (std::equal(sensed.begin(), sensed.end(), data_ + offset)) return;
  ecc_->write(offset, bytes_in_a_row(bytes), {});
  std::ranges::copy(sensed, data_ + offset);
}

void Sram::before_write(const void* place, std::size_t bytes, Cycles now) {
  const std::uint64_t offset = static_cast<const std::byte*>(place) - data_;
  if (ecc_->may_touch(offset, offset + bytes, now)) ecc_->write(offset, bytes_in_a_row(bytes), {});
}

bool Sram::finish_faults(Cycles now) {
  if (ecc_) ecc_->may_touch(0, 0, now);
  return !ecc_ || !ecc_->schedule().is_past_limits();
}

}  // namespace tvp::gpu
