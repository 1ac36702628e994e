#pragma once

#include "models/gpu/ptx/kernel.h"
#include "platforms/yaml_file.h"

namespace tvp {

// A launch's parameters as the kernel reads them, padded to whole words. `addresses` are the
// buffers', by name. Throws InputError.
std::vector<std::byte> pack_arguments(const YAML::Node& args, const gpu::Kernel& kernel,
                                      const std::map<std::string, std::uint64_t>& addresses);

}  // namespace tvp
