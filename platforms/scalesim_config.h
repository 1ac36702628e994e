#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace tvp {

struct Setting {
  std::string key, value;
  std::string place;  // "file:line"
};

bool is_scalesim_config(const std::filesystem::path& path);

// The platform keys that a .cfg file stands for, over the preset `scalesim`. Throws InputError.
std::vector<Setting> read_scalesim_config(const std::filesystem::path& path);

}  // namespace tvp
