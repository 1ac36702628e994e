#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "support/file_identity.h"

namespace tvp {

// A device, a pipe or an open descriptor such as /dev/stdout, which cannot be replaced.
bool is_stream(const std::filesystem::path& path);

// Outputs that are all different files, none of which is an input.
class OutputNames {
 public:
  // Returns the file that the path leads to, with all links followed. Throws OutputError.
  std::filesystem::path add(const std::filesystem::path& path);
  // For a file that is open already.
  void add_open(const FileId& id, const std::string& name) { existing_.emplace(id, name); }

 private:
  // Each has the name that the user gave.
  std::map<std::string, std::string> files_, folders_;
  std::map<FileId, std::string> existing_;
};

}  // namespace tvp
