#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "support/file_identity.h"

namespace tvp {

// Every reader calls this with a file that it reads, so that no output replaces the file and a
// sweep knows what its results depend on. Call it also for a file that is looked for and may be
// absent, and for a folder that is listed. Throws OutputError if the file is an output.
void record_input(const std::filesystem::path& path);

// Throws OutputError if the file has been read. From now on record_input() refuses it in turn.
// `name` is the output as the user gave it.
void record_output(const std::filesystem::path& file, const std::string& name);

// What this process has read, each path with its change_stamp() at the first reading.
std::map<std::string, std::string> recorded_inputs();

// While it lives, files are recorded as usual. At its end the record is as it was before, so a
// process that serves many requests lets one request write what an earlier one has read.
class InputScope {
 public:
  InputScope();
  InputScope(const InputScope&) = delete;
  InputScope& operator=(const InputScope&) = delete;
  ~InputScope();

 private:
  std::map<FileId, std::string> inputs_, outputs_;
  std::map<std::string, std::string> stamps_;
};

// For a forked process: empties that list. What the parent has read stays protected.
void restart_recorded_inputs();

}  // namespace tvp
