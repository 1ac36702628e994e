#pragma once

#include "compiler/program/program.h"
#include "platforms/platform.h"

namespace tvp {

// Each throws InputError unless what it is given suits the platform.
void check_fits(const Program& program, const Platform& platform);
// The address is a core's own, or the chip's.
void check_in_memory(std::uint64_t address, std::uint64_t bytes, const ChipConfig& chip);

}  // namespace tvp
