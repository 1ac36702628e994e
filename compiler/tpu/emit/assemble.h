#pragma once

#include "compiler/ir/task/task.h"
#include "compiler/program/program.h"
#include "models/tpu/chip_config.h"

namespace tvp {

// Orders the tasks, and writes them as the descriptors and RISC-V code of `program`. Appends their
// text to `listing`, if there is one. Throws InputError if they do not fit in program RAM.
void assemble(task::TaskProgram tasks, const ChipConfig& chip, Program& program,
              std::string* listing = nullptr);

}  // namespace tvp
