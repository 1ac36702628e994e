#pragma once

#include <cstdlib>
#include <filesystem>
#include <string_view>

#include "support/input_error.h"

namespace tvp {

// A path that no shell has seen, with a leading ~ standing for the user's home folder.
inline std::filesystem::path with_home_expanded(std::string_view path) {
  if (path != "~" && !path.starts_with("~/")) return path;
  const char* home = std::getenv("HOME");  // NOLINT(concurrency-mt-unsafe): nothing sets it
  require(home != nullptr && *home != '\0', "{}: HOME is not set, so ~ names no folder", path);
  return std::filesystem::path(home) += path.substr(1);
}

}  // namespace tvp
