#pragma once

#include <cstdlib>
#include <memory>

#include "models/memory/ecc/ecc_unit.h"

namespace tvp::gpu {

// Faults and logs give each memory a range of addresses. DRAM's starts at 0.
enum class Array : std::uint8_t { kDram, kL2, kRegisters, kShared, kL1, kCount };
inline constexpr int kArrayShift = 56, kSmShift = 40;

constexpr std::uint64_t base_of(Array array, std::uint64_t sm = 0) {
  return static_cast<std::uint64_t>(array) << kArrayShift | sm << kSmShift;
}

// An on-chip memory that units use in place. They tell it of each access only once it has faults.
class Sram {
 public:
  Sram(std::uint64_t bytes, const EccOptions& options);

  std::byte* data() const { return data_; }
  bool has_faults() const { return ecc_ != nullptr; }
  void plan_fault(const PlannedFault& fault, std::uint64_t seed);

  // What the decoder cannot put right, or is not there to, becomes the data.
  void before_read(const void* place, std::size_t bytes, Cycles now);
  void before_write(const void* place, std::size_t bytes, Cycles now);
  // Plants the faults that no access has come after. Returns false if there were too many.
  bool finish_faults(Cycles now);

 private:
  std::uint64_t size_;
  EccOptions options_;
  // calloc's pages take no memory until they are used.
  std::unique_ptr<void, void (*)(void*)> allocation_;
  std::byte* data_;
  SparseStorage view_{SparseStorage::kLargestPageBits};
  std::unique_ptr<EccUnit> ecc_;
};

}  // namespace tvp::gpu
