#pragma once

#include <string>
#include <string_view>

#include "compiler/program/program.h"

namespace tvp {

// All of a program but its bytes, as versioned JSON.
std::string write_manifest(const Program& program);
Program read_manifest(std::string_view text);

}  // namespace tvp
