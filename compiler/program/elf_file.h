#pragma once

#include <filesystem>
#include <iosfwd>

#include "compiler/program/program.h"

// A compiled program as a RISC-V ELF file. docs/programs.md has the format.
namespace tvp {

inline constexpr std::string_view kManifestSection = ".tensorvp";

bool is_elf(const SharedBytes& file);
void write_elf(const Program& program, std::ostream& out);
// Without the manifest, it is firmware.
Program read_elf(const std::filesystem::path& path);

}  // namespace tvp
