#pragma once

#include "compiler/ir/scalar/lane_program.h"
#include "models/tpu/chip_config.h"

namespace tvp {

// The compiler's guess at the VPU's cycles for a lane program over so many `registers`. `rows` is
// the registers of one value a row.
double lane_cycles(const LaneProgram& program, const VpuConfig& vpu, double registers, double rows);

}  // namespace tvp
