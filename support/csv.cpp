#include "support/csv.h"

#include <csv.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>

#include "support/input_error.h"
#include "support/line_reader.h"
#include "support/text.h"

namespace tvp {
namespace {

constexpr std::string_view kNoBreakSpace = "\u00A0";
constexpr std::size_t kLongestCsvLine = 1 << 16;
constexpr std::size_t kMostCsvRows = 250'000;
constexpr std::uint64_t kLargestCsvFile = 16 << 20;

// A file's rows under one separator, up to its first error.
class CsvTable {
 public:
  CsvTable(std::string file, std::string_view text, char separator)
      : file_(std::move(file)), row_{{}, {}, separator} {
    csv_parser parser = {};
    csv_init(&parser, CSV_REPALL_NL);
    const std::unique_ptr<csv_parser, decltype(&csv_free)> owner(&parser, csv_free);
    csv_set_delim(&parser, separator);
    for (const char& letter : text) {
      // Inside quotes, a stray one would swallow the rows below. Elsewhere it is text: 5" wide.
      csv_set_opts(&parser, CSV_REPALL_NL | (parser.quoted != 0 ? CSV_STRICT : 0));
      line_ += letter == '\n' ? 1 : 0;
      if (csv_parse(&parser, &letter, 1, end_field, end_row, this) == 0) break;
      require(rows.size() <= kMostCsvRows, "{}: a CSV file may have {} rows", file_, kMostCsvRows);
    }
    if (parser.quoted == 0) return;
    error = fmt::format("{}:{}: a field that opens with a quote must end with one", file_, start_);
    end_row(0, this);  // the broken row still shows its separator
  }

  // A field that ends in a comma shows that commas separate, with a tab after each.
  std::ptrdiff_t divided_rows() const {
    const auto is_whole = [](const std::string& one) { return !one.empty() && one.back() != ','; };
    return std::ranges::count_if(
        rows, [&](const CsvRow& row) { return std::ranges::count_if(row.fields, is_whole) > 1; });
  }

  std::vector<CsvRow> rows;
  std::string error;

 private:
  static void end_field(void* data, std::size_t size, void* table) {
    CsvRow& row = static_cast<CsvTable*>(table)->row_;
    std::string_view text = trimmed({static_cast<const char*>(data), size});
    while (text.starts_with(kNoBreakSpace)) text = trimmed(text.substr(kNoBreakSpace.size()));
    while (text.ends_with(kNoBreakSpace))
      text = trimmed(text.substr(0, text.size() - kNoBreakSpace.size()));
    if (!text.empty() || row.separator != ' ') row.fields.emplace_back(text);
  }

  static void end_row(int /*terminator*/, void* table) {
    CsvTable& self = *static_cast<CsvTable*>(table);
    std::vector<std::string>& fields = self.row_.fields;
    while (!fields.empty() && fields.back().empty()) fields.pop_back();
    if (!fields.empty())
      self.rows.push_back({std::exchange(fields, {}), fmt::format("{}:{}", self.file_, self.start_),
                           self.row_.separator});
    self.start_ = self.line_;
  }

  std::string file_;
  CsvRow row_;
  std::size_t line_ = 1, start_ = 1;  // the line being read, and the first of its row
};

std::size_t leading_digits(std::string_view text) {
  return std::min(text.find_first_not_of("0123456789"), text.size());
}

// The point or comma of a number such as 1,339 or 1.050MHz, or else 0.
char ambiguous_mark(std::string_view text) {
  const std::size_t head = leading_digits(text);
  if (head == 0 || head > 3 || head == text.size() || text[0] == '0') return 0;
  const bool is_mark = text[head] == '.' || text[head] == ',';
  return is_mark && leading_digits(text.substr(head + 1)) == 3 ? text[head] : '\0';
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

bool has_decimals_after(char mark, std::string_view field) {
  const std::size_t head = leading_digits(field);
  return head > 0 && field.substr(head).starts_with(mark) &&
         leading_digits(field.substr(head + 1)) > 0 && ambiguous_mark(field) == 0;
}

}  // namespace

std::string CsvRow::plain(std::size_t column) const {
  if (leading_digits(at(column)) == 0) return std::string(at(column));
  const std::string text =
      ungrouped(replaced(replaced(at(column), kNoBreakSpace, " "), "\u202F", " "));
  const char mark = ambiguous_mark(text);
  require(mark == 0 || mark == decimal_mark,
          "the '{}' in '{}' may group thousands or start decimals; leave it out, write a fourth "
          "decimal, or save the file with commas between its fields",
          mark, at(column));
  return separator == ',' ? text : replaced(text, ",", ".");
}

std::optional<double> CsvRow::real(std::size_t column) const {
  const std::optional<double> value = parse_number<double>(plain(column));
  return value && std::isfinite(*value) ? value : std::nullopt;
}

std::optional<std::int64_t> CsvRow::whole(std::size_t column) const {
  const std::string_view text = at(column);
  const char mark = ungrouped(text) == text ? ambiguous_mark(text) : '\0';
  if (mark == ',' && separator == ',') return parse_integer(replaced(text, ",", ""));
  require(mark == 0 || separator == ',',
          "the '{}' in '{}' may group thousands or start decimals; write a whole number without it",
          mark, text);
  const std::optional<double> value = real(column);
  if (!value || *value != std::trunc(*value) || std::abs(*value) >= 0x1p53) return std::nullopt;
  return static_cast<std::int64_t>(*value);
}

std::vector<CsvRow> read_csv(const std::filesystem::path& path) {
  LineReader lines(path, kLongestCsvLine);
  std::string text;
  while (const std::optional<std::string_view> line = lines.next()) {
    require(lines.bytes_read() <= kLargestCsvFile, "{}: a CSV file may take {}", path.string(),
            format_bytes(kLargestCsvFile));
    text.append(*line).push_back('\n');
  }
  // The separator that divides the most rows. Commas lose a tie, since numbers may hold them.
  std::optional<CsvTable> best;
  for (const char separator : {';', '\t', ','}) {
    if (text.find(separator) == std::string::npos) continue;
    CsvTable table(path.string(), text, separator);
    if (table.divided_rows() > (best ? best->divided_rows() : 0)) best = std::move(table);
  }
  if (!best) best.emplace(path.string(), text, ' ');
  require(best->error.empty(), "{}", best->error);

  std::vector<CsvRow> rows = std::move(best->rows);
  const char separator = rows.empty() ? ',' : rows[0].separator;
  const auto [usual, other] = separator == ';' ? std::pair(',', '.') : std::pair('.', ',');
  bool is_mixed = false;
  for (const CsvRow& row : rows) {
    for (const std::string& field : row.fields) is_mixed |= has_decimals_after(other, field);
  }
  for (CsvRow& row : rows) row.decimal_mark = is_mixed && separator != ',' ? '\0' : usual;
  return rows;
}

CsvRow csv_row(std::string_view line, char separator) {
  CsvTable table("", std::string(line) + '\n', separator);
  CsvRow row = table.rows.empty() ? CsvRow{{}, "", separator} : std::move(table.rows[0]);
  row.decimal_mark = separator == ';' ? ',' : '.';
  return row;
}

std::string column_title(std::string_view typed) {
  const std::string text = replaced(replaced(lower_case(typed), "\u00B5", "u"), "\u03BC", "u");
  return fmt::to_string(
      fmt::join(words_of(replaced(text, kNoBreakSpace, " "), " \t\n_-./:#\"()[]"), "_"));
}

bool is_remark_title(std::string_view title) {
  return title == "unnamed_0" || title.starts_with("note") || title.starts_with("remark") ||
         title.starts_with("comment");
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
