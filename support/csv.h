#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tvp {

struct CsvRow {
  std::vector<std::string> fields;  // trimmed, and without the empty ones at the end
  std::string place;                // "file:line"
  bool has_decimal_comma = false;   // as it may, when something else separates the fields

  std::string_view decimal_marks =
      ".";  // those that its file shows, or else its separator's usual one

  // Throws InputError for a number such as 1,339, whose mark may group thousands.
  void require_clear_mark(std::size_t column) const;
  // Empty past the end.
  std::string_view at(std::size_t column) const {
    return column < fields.size() ? std::string_view(fields[column]) : "";
  }
  // With a decimal point, and without the marks that can only group thousands.
  std::string plain(std::size_t column) const;
  bool has_number(std::size_t column) const;
  // Also as a spreadsheet formats it: 8.00, 8E+00 or 4,096. Throws InputError if that is ambiguous.
  std::optional<std::int64_t> whole(std::size_t column) const;
  std::optional<double> real(std::size_t column) const;
};

// The rows that are not empty, whether commas, semicolons, tabs or spaces separate them. Throws
// InputError.
std::vector<CsvRow> read_csv(const std::filesystem::path& path);

// A field that a spreadsheet shows as the text that it is.
std::string csv_text(std::string_view text);

}  // namespace tvp
