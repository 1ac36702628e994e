#include "support/input_files.h"

#include <set>

namespace tvp {

void record_input(const std::filesystem::path& path) {
  static std::set<std::filesystem::path> inputs;
  inputs.insert(path);
}

}  // namespace tvp
