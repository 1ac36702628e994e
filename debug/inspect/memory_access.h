#pragma once

#include <functional>
#include <span>

#include "models/tpu/chip/chip.h"

// A chip's memories as a debugger sees them: at once, and without side effects.
namespace tvp::debug {

// The address is the chip's. Each returns how many bytes it moved. A read that `uses` the data
// faults the chip on an uncorrectable error.
std::size_t peek(const ChipContext& chip, std::uint64_t address, std::span<std::byte> bytes,
                 bool uses = false);
std::size_t poke(const ChipContext& chip, std::uint64_t address, std::span<const std::byte> bytes);

// A core's view, for what a program points to. Each throws BadPointer.
class CoreMemory {
 public:
  struct BadPointer {
    std::uint64_t address;
  };

  explicit CoreMemory(const ScalarCore& core) : core_(core) {}

  std::string text(std::uint64_t address, std::uint64_t bytes) const;
  std::uint64_t word(std::uint64_t address) const {
    return load_unaligned<std::uint64_t>(text(address, 8).data());
  }
  void set_text(std::uint64_t address, std::string_view letters) const;
  void set_word(std::uint64_t address, std::uint64_t value) const {
    set_text(address, {reinterpret_cast<const char*>(&value), sizeof value});
  }

 private:
  const ScalarCore& core_;
};

// An address that is the same from every chip of a slice.
constexpr std::uint64_t in_slice(std::uint64_t chip, std::uint64_t address) {
  return address >> isa::kChipShift != 0 ? address : (chip + 1) << isa::kChipShift | address;
}

// Calls visit(first, end) for each stretch of bytes that a unit's transfer touches, in_slice().
void for_each_stretch(const CommandUnit& unit, const Transfer& transfer,
                      const std::function<void(std::uint64_t, std::uint64_t)>& visit);

}  // namespace tvp::debug
