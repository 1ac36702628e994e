#pragma once

#include <string>

#include "models/gpu/ptx/syntax.h"

namespace tvp {

// As in ns::kernel<4>, without its result and arguments.
std::string cpp_name(const std::string& symbol);

// By its symbol or its C++ name; the only one, if `name` is empty. Throws InputError.
const gpu::Function& entry_named(const gpu::Module& module, const std::string& name);

}  // namespace tvp
