#include "support/csv.h"

#include <algorithm>
#include <cmath>

#include "support/input_error.h"
#include "support/line_reader.h"
#include "support/text.h"

namespace tvp {
namespace {

constexpr std::size_t kLongestCsvLine = 1 << 16;
constexpr std::size_t kMostCsvRows = 250'000;
constexpr std::uint64_t kLargestCsvFile = 16 << 20;

// A quote counts only if it opens a field and is closed.
std::vector<std::string> csv_fields(std::string_view line, char separator) {
  std::vector<std::string> fields;
  for (line = trimmed(line); !line.empty();) {
    std::size_t close = line[0] == '"' ? line.find('"', 1) : std::string_view::npos;
    while (close != std::string_view::npos && line.substr(close).starts_with("\"\""))
      close = line.find('"', close + 2);
    const bool is_quoted = close != std::string_view::npos;
    const std::size_t end = std::min(line.find(separator, is_quoted ? close : 0), line.size());
    fields.emplace_back(is_quoted && trimmed(line.substr(close + 1, end - close - 1)).empty()
                            ? replaced(trimmed(line.substr(1, close - 1)), "\"\"", "\"")
                            : std::string(trimmed(line.substr(0, end))));
    line.remove_prefix(std::min(end + 1, line.size()));
    line.remove_prefix(
        std::min(line.find_first_not_of(separator == '\t' ? " " : " \t"), line.size()));
  }
  while (!fields.empty() && fields.back().empty()) fields.pop_back();
  return fields;
}

// The one that the most lines have. Commas come last among equals, since numbers may hold them.
char separator_of(const std::vector<CsvRow>& lines) {
  std::pair<std::size_t, char> best = {0, ' '};
  for (const char separator : {';', '\t', ','}) {
    std::size_t score = 0;
    for (const CsvRow& line : lines) {
      const std::vector<std::string> fields = csv_fields(line.fields[0], separator);
      const auto is_whole = [&](const std::string& field) {
        return !field.empty() && (separator == ',' || !field.ends_with(','));
      };
      score += std::ranges::count_if(fields, is_whole) > 1 ? 1 : 0;
    }
    if (score > best.first) best = {score, separator};
  }
  return best.second;
}

struct Mark {
  char letter = 0;  // in the number that a field starts with, if any
  bool may_group = false;
};

Mark mark_in(std::string_view field) {
  const auto digits = [](std::string_view text) {
    return std::min(text.find_first_not_of("0123456789"), text.size());
  };
  const std::size_t before = digits(field);
  if (before == 0 || before == field.size() || (field[before] != '.' && field[before] != ','))
    return {};
  const std::size_t after = digits(field.substr(before + 1));
  return after == 0 ? Mark() : Mark{field[before], before <= 3 && after == 3 && field[0] != '0'};
}

// The digits of 4,096 or 1.048.576, if `mark` parts them in threes.
std::optional<std::int64_t> grouped_number(std::string_view text, char mark) {
  const std::vector<std::string> groups = split(text, mark);
  const bool is_grouped = std::all_of(groups.begin() + 1, groups.end(),
                                      [](const auto& one) { return one.size() == 3; });
  return is_grouped ? parse_integer(replaced(text, {&mark, 1}, "")) : std::nullopt;
}

std::string_view decimal_marks_of(const std::vector<CsvRow>& rows, char separator) {
  bool has_point = false, has_comma = false;
  for (const CsvRow& row : rows) {
    for (const std::string& field : row.fields) {
      const auto [letter, may_group] = mark_in(field);
      if (letter != 0 && !may_group) (letter == '.' ? has_point : has_comma) = true;
    }
  }
  if (has_point) return has_comma ? ".," : ".";
  return has_comma || separator == ';' ? "," : ".";
}

}  // namespace

void CsvRow::require_clear_mark(std::size_t column) const {
  const auto [letter, may_group] = mark_in(at(column));
  require(!may_group || decimal_marks.find(letter) != std::string_view::npos,
          "the '{}' in '{}' may group thousands or start decimals; leave it out, or write a fourth "
          "decimal",
          letter, at(column));
}

std::optional<std::int64_t> CsvRow::whole(std::size_t column) const {
  const std::string_view text = at(column);
  const auto [letter, may_group] = mark_in(text);
  if (may_group && std::ranges::count(text, letter) > 1) return grouped_number(text, letter);
  if (may_group && has_decimal_comma && text.ends_with("000"))
    throw InputError("'{}' may be {} or a thousand times that; leave the '{}' out", text,
                     text.substr(0, text.find(letter)), letter);
  if (may_group && decimal_marks.find(letter) == std::string_view::npos)
    return grouped_number(text, letter);
  const double value = real(column).value_or(0.5);
  return value == std::trunc(value) && std::abs(value) < 0x1p53
             ? std::optional(static_cast<std::int64_t>(value))
             : std::nullopt;
}

bool CsvRow::has_number(std::size_t column) const {
  const auto [letter, may_group] = mark_in(at(column));
  return real(column) || (may_group && grouped_number(at(column), letter));
}

std::optional<double> CsvRow::real(std::size_t column) const {
  const std::string text = replaced(at(column), ",", has_decimal_comma ? "." : ",");
  const std::optional<double> value = parse_number<double>(text);
  return value && std::isfinite(*value) ? value : std::nullopt;
}

std::vector<CsvRow> read_csv(const std::filesystem::path& path) {
  LineReader lines(path, kLongestCsvLine);
  std::vector<CsvRow> rows;
  while (const std::optional<std::string_view> line = lines.next()) {
    require(lines.bytes_read() <= kLargestCsvFile, "{}: a CSV file may take {}", path.string(),
            format_bytes(kLargestCsvFile));
    require(rows.size() <= kMostCsvRows, "{}: a CSV file may have {} rows", path.string(),
            kMostCsvRows);
    if (!trimmed(*line).empty()) rows.push_back({{replaced(*line, "\u00A0", " ")}, lines.place()});
  }
  const char separator = separator_of(rows);
  for (CsvRow& row : rows) {
    row.fields = csv_fields(row.fields[0], separator);
    row.has_decimal_comma = separator != ',';
  }
  std::erase_if(rows, [](const CsvRow& row) { return row.fields.empty(); });
  const std::string_view marks = separator == ',' ? "." : decimal_marks_of(rows, separator);
  for (CsvRow& row : rows) row.decimal_marks = marks;
  return rows;
}

std::string csv_text(std::string_view text) {
  std::string field = printable(text);
  if (!trimmed(field).empty() &&
      std::string_view("=+-@").find(trimmed(field)[0]) != std::string_view::npos)
    field.insert(0, "'");
  return field.find_first_of(",;\"") == std::string::npos
             ? field
             : '"' + replaced(field, "\"", "\"\"") + '"';
}

}  // namespace tvp
