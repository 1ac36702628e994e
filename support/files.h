#pragma once

#include <filesystem>
#include <iosfwd>

#include "support/bytes.h"

namespace tvp {

// Maps a regular file read-only, so only the parts that are read take memory.
SharedBytes map_file(const std::filesystem::path& path);

// errno, in words.
std::string last_error();

void write_bytes(std::ostream& out, std::span<const std::byte> bytes);

// A new folder, which goes with all that is in it.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace tvp
