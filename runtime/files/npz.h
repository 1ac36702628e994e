// The archives of numpy.savez and numpy.savez_compressed. Both functions throw InputError.
#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "compiler/data/tensor.h"

namespace tvp {

// Every array, by its name.
std::map<std::string, Tensor> read_npz(const std::filesystem::path& path);
// The only array, or else the one called `name`. No other is unpacked.
Tensor read_npz_array(const std::filesystem::path& path, const std::string& name);

}  // namespace tvp
