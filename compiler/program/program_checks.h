#pragma once

#include "compiler/program/program.h"

namespace tvp {

// For a program from a file: throws InputError unless the host can load it, read its outputs and
// report on it. What its code does is for the chip to judge.
void check_program(const Program& program);

}  // namespace tvp
