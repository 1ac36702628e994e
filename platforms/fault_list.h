#pragma once

#include <functional>

#include "platforms/yaml_file.h"

namespace tvp {

// Calls `read` for each entry of a fault file, with its place in any InputError. An entry that is
// not of a chip or a link is of a memory.
void for_each_fault(const std::filesystem::path& path,
                    const std::function<void(const YAML::Node& entry, bool is_of_fabric)>& read);

}  // namespace tvp
