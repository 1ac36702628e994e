#pragma once

#include "compiler/ir/kernel/kernel.h"

namespace tvp {

// Each kernel with its operands and its lane program. docs/compiler.md shows how to read it.
std::string to_string(const KernelProgram& program);

}  // namespace tvp
