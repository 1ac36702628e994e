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
  char separator = ',';
  // What starts the decimals of 1.339 or 1,339: a comma between semicolons, and otherwise a point.
  // 0 in a file that has decimals after the other mark.
  char decimal_mark = '.';

  // Empty past the end.
  std::string_view at(std::size_t column) const {
    return column < fields.size() ? std::string_view(fields[column]) : "";
  }
  bool is_comment() const { return at(0).starts_with('#'); }

  // These three throw InputError for a number whose mark may group thousands or start decimals.
  // The field, with a decimal point and no grouping in the number that it starts with.
  std::string plain(std::size_t column) const;
  std::optional<double> real(std::size_t column) const;
  // Also as a spreadsheet formats it: 8.00, 8E+00 or 1,048,576.
  std::optional<std::int64_t> whole(std::size_t column) const;
};

// The rows that are not empty, whether commas, semicolons, tabs or spaces separate them. Throws
// InputError.
std::vector<CsvRow> read_csv(const std::filesystem::path& path);

// One line of a table that is read as a stream.
CsvRow csv_row(std::string_view line, char separator);

// A column's title in lower case, with one _ between its words: "Time (us)" gives "time_us".
std::string column_title(std::string_view typed);
// Whether such a title is of a column for people: pandas' index, notes, remarks or comments.
bool is_remark_title(std::string_view title);

// A field that a spreadsheet shows as the text that it is.
std::string csv_text(std::string_view text);

}  // namespace tvp
