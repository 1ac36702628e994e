#include "runtime/session/device_memory.h"

namespace tvp {

void DeviceMemory::reserve_for_programs(std::uint64_t bytes) {
  require(bytes <= room_for_programs(), "the program needs {} bytes of HBM, and {} are free", bytes,
          room_for_programs());
  program_bytes_ = bytes;
}

std::uint64_t DeviceMemory::room_for_programs() const {
  std::uint64_t room = hbm_bytes_;
  for (const auto& [chip, allocator] : allocators_)
    room = std::min(room, allocator.room_for_programs());
  return room;
}

std::uint64_t DeviceMemory::allocate(int chip, std::uint64_t bytes) {
  HbmAllocator& allocator = allocators_.try_emplace(chip, hbm_bytes_).first->second;
  allocator.reserve_start(program_bytes_);
  return allocator.allocate(bytes);
}

void DeviceMemory::record(const DeviceTensor& tensor, std::uint64_t offset) {
  tensors_[{tensor.chip, tensor.address}] = {offset, tensor.bytes()};
}

std::uint64_t DeviceMemory::offset_of(const DeviceTensor& tensor) const {
  const auto found = tensors_.find({tensor.chip, tensor.address});
  require(found != tensors_.end() && tensor.bytes() == found->second.bytes,
          "chip {} has no device tensor of {} bytes at {:#x}; it may have been released",
          tensor.chip, tensor.bytes(), tensor.address);
  return found->second.offset;
}

void DeviceMemory::release(int chip, std::uint64_t offset) {
  allocators_.at(chip).release(offset);
  std::erase_if(tensors_, [&](const auto& entry) {
    return entry.first.first == chip && entry.second.offset == offset;
  });
}

}  // namespace tvp
