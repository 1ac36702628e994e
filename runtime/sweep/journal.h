#pragma once

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <string>
#include <unordered_map>

namespace tvp {

// The results that a sweep has so far, a line each, so that it can go on after a kill.
class Journal {
 public:
  // Reads what an earlier run has left. Throws OutputError if the file cannot be written, or is
  // something other than a journal.
  explicit Journal(std::filesystem::path path);
  Journal(const Journal&) = delete;
  Journal& operator=(const Journal&) = delete;
  // Removes a journal that has no results.
  ~Journal();

  // Null if there is none. `key` stands for the options that the result depends on.
  const std::string* find(std::uint64_t key) const;
  // Throws OutputError.
  void add(std::uint64_t key, const std::string& result);
  void remove();

 private:
  void append(const std::string& text);

  std::filesystem::path path_;
  std::unordered_map<std::uint64_t, std::string> results_;
  bool has_added_ = false;
  std::ofstream out_;
};

}  // namespace tvp
