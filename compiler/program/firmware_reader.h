#pragma once

#include "compiler/program/elf_image.h"
#include "compiler/program/program.h"

namespace tvp {

// Throws InputError, with the compiler's options that work, unless it is for a 64-bit RISC-V.
void check_machine(const GElf_Ehdr& header);
Program read_firmware(const ElfImage& elf);

}  // namespace tvp
