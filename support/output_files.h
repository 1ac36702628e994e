#pragma once

#include <fstream>
#include <functional>
#include <list>
#include <utility>
#include <vector>

#include "support/files.h"

namespace tvp {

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
