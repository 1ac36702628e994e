#include "tools/sweep/journal.h"

#include <nlohmann/json.hpp>

#include "support/input_error.h"
#include "support/text.h"

namespace tvp {

Journal::Journal(std::filesystem::path path) : path_(std::move(path)) {
  std::ifstream earlier(path_);
  for (std::string line; std::getline(earlier, line);) {
    const std::size_t space = line.find(' ');
    const std::optional<std::uint64_t> key = parse_address(line.substr(0, space), 16);
    // A kill may have cut the last line short.
    if (key && space != std::string::npos && line.ends_with('}') &&
        nlohmann::json::accept(line.substr(space)))
      results_[*key] = line.substr(space + 1);
  }
  if (path_.has_parent_path()) std::filesystem::create_directories(path_.parent_path());
  out_.open(path_, std::ios::app);
  require(out_.good(),
          "{}: the sweep's journal cannot be written; give --csv a file in another folder",
          path_.string());
  out_ << '\n';
}

const std::string* Journal::find(std::uint64_t key) const {
  const auto found = results_.find(key);
  return found == results_.end() ? nullptr : &found->second;
}

void Journal::add(std::uint64_t key, const std::string& result) {
  out_ << fmt::format("{:x} {}\n", key, result) << std::flush;
}

void Journal::remove() { std::filesystem::remove(path_); }

}  // namespace tvp
