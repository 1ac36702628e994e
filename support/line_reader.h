#pragma once

#include <filesystem>
#include <fstream>
#include <optional>
#include <string>

namespace tvp {

// Streams the lines of a file or a pipe, whichever way they end, without a byte-order mark.
class LineReader {
 public:
  LineReader(const std::filesystem::path& path, std::size_t longest);

  // Valid until the next call. Throws InputError for a line that is too long, or is no text.
  std::optional<std::string_view> next();
  // "file:line", of the last one.
  std::string place() const;
  std::uint64_t bytes_read() const { return bytes_read_; }

 private:
  std::string name_;
  std::filebuf file_;
  std::size_t longest_;
  std::string line_;
  std::uint64_t number_ = 0;
  std::uint64_t bytes_read_ = 0;
};

}  // namespace tvp
