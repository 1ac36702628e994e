#pragma once

#include <string>
#include <vector>

#include "compiler/program/program.h"
#include "models/memory/ecc/fault_schedule.h"
#include "models/tpu/chip_config.h"

// Between addresses on the chip and the names that users have for them.
namespace tvp {

struct NamedMemory {
  std::string name;
  std::uint64_t base, size;
  Ecc ecc;
  bool is_of_core = false;
};

// With `core`'s own two.
std::vector<NamedMemory> memories_of(const ChipConfig& chip, std::uint64_t core);

// The inputs, the named constants and the outputs, as they lie in the first chip's HBM.
std::vector<PackedConstant> stored_tensors(const Program& program);
// Where the copy holds a byte of its tensor's row-major elements: nowhere, once or several times.
std::vector<std::uint64_t> addresses_of(const PackedConstant& copy, std::int64_t byte);

// "HBM address 0x400 (stack 0, ...), in tensor 'a'".
std::string describe_address(std::uint64_t address, const ChipConfig& chip, const Program& program);

}  // namespace tvp
