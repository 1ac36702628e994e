#pragma once

#include <string>
#include <string_view>

#include "compiler/program/elf_file.h"

namespace tvp {

// The bytes that a manifest names by offset and size.
struct DataSection {
  static constexpr std::uint64_t kAlignment = 64;

  std::vector<Segment> parts;  // by rising offset
  std::uint64_t size = 0;
};

// All of the file but its program's code and constants, as versioned JSON. Tensors, and the code
// and constants of steps and stages, are added to `data`.
std::string write_manifest(const ProgramFile& file, DataSection& data);
// Throws InputError. check_program() must follow.
ProgramFile read_manifest(std::string_view text, const SharedBytes& data);

}  // namespace tvp
