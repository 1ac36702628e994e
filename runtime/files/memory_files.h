#pragma once

#include <optional>
#include <string>

#include "compiler/program/program.h"
#include "models/isa/address_map.h"
#include "models/tpu/chip_config.h"

namespace tvp {

// A file and a place in memory, from [chipN.][coreN.]SYMBOL|ADDRESS[+OFFSET][:TYPE][:SIZE]=FILE.
struct MemoryFile {
  std::string place, symbol, file;
  std::optional<std::uint64_t> chip, core;
  std::uint64_t address = 0;  // a core's own, or the chip's
  std::uint64_t bytes = 0;
  std::optional<ElementType> type;
  Shape shape;           // of a dump
  SharedBytes contents;  // of an input

  bool is_in_program_ram() const { return address >= isa::kProgramRam && address < isa::kVmem; }
};

// Each throws InputError.
MemoryFile read_memory_input(const std::string& argument, const Program& program,
                             const ChipConfig& chip, std::vector<std::string>& notes);
// The same for a tensor in memory. `place` is what would stand before the equals sign.
MemoryFile place_memory_input(const std::string& place, const Tensor& tensor,
                              const Program& program, const ChipConfig& chip,
                              std::vector<std::string>& notes);
MemoryFile plan_memory_dump(const std::string& argument, const Program& program,
                            const ChipConfig& chip);
// As .npy if the file's name says so, and otherwise raw.
void write_memory_dump(const MemoryFile& dump, const SharedBytes& bytes, std::ostream& out);

}  // namespace tvp
