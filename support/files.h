#pragma once

#include <filesystem>
#include <functional>
#include <iosfwd>
#include <utility>
#include <vector>

#include <fstream>
#include <list>
#include "support/bytes.h"

namespace tvp {

// Maps a regular file read-only, so only the parts that are read take memory.
SharedBytes map_file(const std::filesystem::path& path);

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

// For a program's start: Ctrl-C and its like then leave none of the drafts below.
void remove_drafts_on_signals();

// Files that appear together and whole on commit(), or not at all.
class OutputFiles {
 public:
  OutputFiles() = default;
  OutputFiles(const OutputFiles&) = delete;
  OutputFiles& operator=(const OutputFiles&) = delete;
  ~OutputFiles();

  // Missing folders are created. A device or pipe, which cannot be replaced, is written at once.
  void add(const std::filesystem::path& path, const std::function<void(std::ostream&)>& write);
  // For one that is written bit by bit, until commit().
  std::ostream& open(const std::filesystem::path& path);
  void commit();

 private:
  struct Staged {
    std::filesystem::path draft;
    std::filesystem::path target;
  };
  void close_last();

  std::vector<Staged> staged_;
  std::list<std::pair<std::filesystem::path, std::ofstream>> open_;
};

}  // namespace tvp
