#include "support/csv.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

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
  while (!trimmed(line).empty()) {
    line.remove_prefix(line.find_first_not_of(separator == '\t' ? " " : " \t"));
    std::size_t close = line[0] == '"' ? line.find('"', 1) : std::string_view::npos;
    while (close != std::string_view::npos && line.substr(close).starts_with("\"\""))
      close = line.find('"', close + 2);
    const bool is_quoted = close != std::string_view::npos;
    const std::size_t end = std::min(line.find(separator, is_quoted ? close : 0), line.size());
    fields.emplace_back(is_quoted && trimmed(line.substr(close + 1, end - close - 1)).empty()
                            ? replaced(trimmed(line.substr(1, close - 1)), "\"\"", "\"")
                            : std::string(trimmed(line.substr(0, end))));
    line.remove_prefix(std::min(end + 1, line.size()));
  }
  while (!fields.empty() && fields.back().empty()) fields.pop_back();
  return fields;
}

// A spreadsheet's cell may have several lines. A quote that is not closed soon is only a quote.
void join_broken_cells(std::vector<CsvRow>& lines) {
  constexpr std::size_t kMostLinesOfCell = 32;
  const auto has_odd_quotes = [](const CsvRow& line) {
    return std::ranges::count(line.fields[0], '"') % 2 == 1;
  };
  const auto is_edge = [](std::string_view text, std::size_t at) {
    return at >= text.size() || std::string_view(",;\t\r").find(text[at]) != std::string_view::npos;
  };
  for (std::size_t first = 0; first < lines.size(); ++first) {
    std::string& text = lines[first].fields[0];
    if (!has_odd_quotes(lines[first]) || !is_edge(text, text.rfind('"') - 1)) continue;
    const auto rest =
        std::span(lines).subspan(first + 1, std::min(kMostLinesOfCell, lines.size() - first - 1));
    const auto last = std::ranges::find_if(rest, has_odd_quotes);
    if (last == rest.end() || !is_edge(last->fields[0], last->fields[0].find('"') + 1)) continue;
    for (CsvRow& line : std::span(rest.begin(), last + 1))
      text += ' ' + std::exchange(line.fields[0], "");
  }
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

std::size_t leading_digits(std::string_view text) {
  return std::min(text.find_first_not_of("0123456789"), text.size());
}

struct Mark {
  char letter = 0;  // in the number that a field starts with, if any
  bool may_group = false;
  std::string_view rest;  // after that number
};

Mark mark_in(std::string_view field) {
  const std::size_t before = leading_digits(field);
  if (before == 0 || before == field.size() || (field[before] != '.' && field[before] != ','))
    return {};
  const std::size_t after = leading_digits(field.substr(before + 1));
  if (after == 0) return {};
  return {field[before], before <= 3 && after == 3 && field[0] != '0',
          field.substr(before + 1 + after)};
}

// Without the marks that can only group thousands, as in 1,048,576 or 1.024,00 or 1 024.
std::string ungrouped(std::string_view field) {
  const std::size_t head = leading_digits(field);
  if (head == 0 || head > 3 || head == field.size() || field[0] == '0') return std::string(field);
  const char mark = field[head];
  std::string digits(field.substr(0, head));
  std::string_view rest = field.substr(head);
  for (; rest.starts_with(mark) && leading_digits(rest.substr(1)) == 3; rest.remove_prefix(4))
    digits += rest.substr(1, 3);
  const bool has_decimals = rest.size() > 1 && (rest[0] == '.' || rest[0] == ',') &&
                            rest[0] != mark && leading_digits(rest.substr(1)) == rest.size() - 1;
  const bool is_clear =
      mark == ' ' || mark == '\'' ||
      ((mark == '.' || mark == ',') && (has_decimals || digits.size() > head + 3));
  return is_clear && (has_decimals || rest.empty()) ? digits + replaced(rest, ",", ".")
                                                    : std::string(field);
}

// Numbers show it, with or without a unit. A name such as 1.5B, or a remark, does not.
std::string_view decimal_marks_of(const std::vector<CsvRow>& rows, char separator) {
  bool has_point = false, has_comma = false;
  for (const CsvRow& row : rows) {
    for (const std::string& field : row.fields) {
      const auto [letter, may_group, rest] = mark_in(field);
      const std::string_view unit = trimmed(rest);
      const bool is_number =
          unit.size() != 1 && unit.size() <= 5 && unit.find(' ') == std::string_view::npos;
      if (letter != 0 && !may_group && is_number) (letter == '.' ? has_point : has_comma) = true;
    }
  }
  if (has_point) return has_comma ? ".," : ".";
  return has_comma || separator == ';' ? "," : ".";
}

}  // namespace

void CsvRow::require_clear_mark(std::size_t column) const {
  const Mark mark = mark_in(at(column));
  require(!mark.may_group || decimal_marks.find(mark.letter) != std::string_view::npos ||
              ungrouped(at(column)) != at(column),
          "the '{}' in '{}' may group thousands or start decimals; leave it out, or write a fourth "
          "decimal",
          mark.letter, at(column));
}

std::optional<std::int64_t> CsvRow::whole(std::size_t column) const {
  const std::string_view text = at(column);
  const auto [letter, may_group, rest] = mark_in(text);
  // Where commas separate the fields, a point starts decimals.
  if (may_group && rest.empty() && (has_decimal_comma || letter == ',')) {
    require(!has_decimal_comma || !text.ends_with("000"),
            "'{}' may be {} or a thousand times that; leave the '{}' out", text,
            text.substr(0, text.find(letter)), letter);
    return parse_integer(replaced(text, std::string(1, letter), ""));
  }
  const std::optional<double> value = real(column);
  if (!value || *value != std::trunc(*value) || std::abs(*value) >= 0x1p53) return std::nullopt;
  return static_cast<std::int64_t>(*value);
}

bool CsvRow::has_number(std::size_t column) const {
  const Mark mark = mark_in(at(column));
  return real(column) || (mark.may_group && mark.rest.empty());
}

std::string CsvRow::plain(std::size_t column) const {
  return replaced(ungrouped(at(column)), ",", has_decimal_comma ? "." : ",");
}

std::optional<double> CsvRow::real(std::size_t column) const {
  const std::optional<double> value = parse_number<double>(plain(column));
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
    if (!trimmed(*line).empty())
      rows.push_back({{replaced(replaced(*line, "\u00A0", " "), "\u202F", " ")}, lines.place()});
  }
  join_broken_cells(rows);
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
