#include "support/line_reader.h"

#include <cerrno>

#include "support/files.h"
#include "support/input_error.h"
#include "support/input_files.h"

namespace tvp {

LineReader::LineReader(const std::filesystem::path& path, std::size_t longest)
    : name_(path.string()), longest_(longest) {
  require(!std::filesystem::is_directory(path), "{}: it is a folder", name_);
  record_input(path);
  const bool is_open = file_.open(path, std::ios::in | std::ios::binary) != nullptr;
  require(is_open, "{}: {}", name_, last_error());
}

std::optional<std::string_view> LineReader::next() {
  if (file_.sgetc() == EOF) return std::nullopt;
  ++number_;
  line_.clear();
  int letter = file_.sbumpc();
  for (; letter != EOF && letter != '\n' && letter != '\r'; letter = file_.sbumpc()) {
    if (letter == 0)
      throw InputError("{}: not plain text; unpack it, or save it as UTF-8", place());
    if (line_.size() == longest_)
      throw InputError("{}: a line may have at most {} bytes", place(), longest_);
    line_ += static_cast<char>(letter);
  }
  if (letter == '\r' && file_.sgetc() == '\n') file_.sbumpc();
  bytes_read_ += line_.size() + 1;
  constexpr std::string_view kMark = "\xEF\xBB\xBF";
  return std::string_view(line_).substr(line_.starts_with(kMark) ? kMark.size() : 0);
}

std::string LineReader::place() const { return fmt::format("{}:{}", name_, number_); }

}  // namespace tvp
