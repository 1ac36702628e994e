#pragma once

#include <fstream>
#include <functional>
#include <list>
#include <utility>
#include <vector>

#include "support/files.h"
#include "support/input_files.h"
#include "support/output_names.h"

namespace tvp {

// Announces an output once its name is known, so that what would fail after a long simulation
// fails now: it is an input, another reserved output, or in a place that cannot be written. Leaves
// nothing on the disk. An empty path is no output. Throws OutputError.
void reserve_output(const std::filesystem::path& path);

// For a program's start: standard output and error may be files, and so outputs too.
void reserve_standard_streams();

// As InputScope, and for reserved outputs too: one for each request that a process serves.
class FileScope {
 public:
  FileScope();
  FileScope(const FileScope&) = delete;
  FileScope& operator=(const FileScope&) = delete;
  ~FileScope();

 private:
  InputScope inputs_;
  OutputNames reserved_;
};

// Files that appear together and whole on commit(), or not at all. None replaces a file that was
// read (see record_input), and each keeps the permissions of the file that it does replace. All
// functions throw OutputError.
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
    std::filesystem::path name;  // as the user gave it
    std::filesystem::path draft;
    std::filesystem::path target;
    std::filesystem::path earlier = {};  // holds the replaced file until all have appeared
  };
  struct Open {
    explicit Open(std::filesystem::path path) : name(std::move(path)) {}
    std::filesystem::path name;
    std::ofstream file;
    std::ostream* out = &file;  // or a standard stream
  };

  std::ostream& open_stream(const std::filesystem::path& path);
  void create_folders(const std::filesystem::path& folder, const std::filesystem::path& name);
  void close_last();
  static void put_in_place(Staged& file);
  void take_back(std::size_t count);

  OutputNames names_;
  std::vector<Staged> staged_;
  std::vector<std::filesystem::path> new_folders_;
  std::list<Open> open_;
};

}  // namespace tvp
