#pragma once

#include <filesystem>
#include <fstream>
#include <string>
#include <unordered_map>

namespace tvp {

// The results that a sweep has so far, a line each, so that it can go on after a kill.
class Journal {
 public:
  // Reads what an earlier run has left. Throws InputError if it cannot be written.
  explicit Journal(std::filesystem::path path);

  // Null if there is none. `key` stands for all that the result depends on.
  const std::string* find(std::uint64_t key) const;
  void add(std::uint64_t key, const std::string& result);
  void remove();

 private:
  std::filesystem::path path_;
  std::unordered_map<std::uint64_t, std::string> results_;
  std::ofstream out_;
};

}  // namespace tvp
