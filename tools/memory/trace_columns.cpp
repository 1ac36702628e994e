#include "tools/memory/trace_columns.h"

#include <algorithm>
#include <map>
#include <string>

#include "support/csv.h"
#include "support/input_error.h"
#include "support/text.h"

namespace tvp {
namespace {

// Whether one of the words of `title` is in `list`.
bool has_word_of(const std::string& title, std::string_view list) {
  const std::vector<std::string_view> words = words_of(title, "_"), known = words_of(list, " ");
  return std::ranges::find_first_of(words, known) != words.end();
}

bool names_an_address(const std::string& title) { return title.find("addr") != std::string::npos; }

bool names_an_operation(const std::string& title) {
  return has_word_of(title, "op operation opcode type cmd command rw r read access kind");
}

char separator_in(std::string_view line) {
  for (const char separator : {';', ',', '\t'}) {
    if (line.find(separator) != std::string_view::npos) return separator;
  }
  return ' ';
}

std::vector<std::string> titles_in(std::string_view line) {
  const char separator = separator_in(line);
  std::vector<std::string> titles;
  for (const std::string& typed : csv_row(line, separator).fields) {
    if (separator == ' ' && !titles.empty() && typed.find_first_of("([") == 0) {
      titles.back() += "_" + column_title(typed);  // as in "time (ns)"
    } else {
      titles.push_back(column_title(typed));
    }
  }
  return titles;
}

// 0 if the title has no unit of time.
double seconds_per_unit_in(const std::string& title) {
  static const std::map<std::string_view, double> units = {{"ps picoseconds", 1e-12},
                                                           {"ns nsec nanoseconds", 1e-9},
                                                           {"us usec microseconds", 1e-6},
                                                           {"ms msec milliseconds", 1e-3},
                                                           {"s sec seconds", 1}};
  for (const auto& [names, seconds] : units) {
    if (has_word_of(title, names)) return seconds;
  }
  return 0;
}

void place_column(const std::string& title, std::size_t position, TraceColumns& columns) {
  const auto take = [&](std::optional<std::size_t>& column, std::string_view what) {
    require(!column, "'{}' is a second column of {}", title, what);
    column = position;
  };
  if (names_an_address(title)) {
    take(columns.address, "addresses");
    if (has_word_of(title, "hex hexadecimal")) columns.address_base = 16;
    if (has_word_of(title, "dec decimal")) columns.address_base = 10;
  } else if (seconds_per_unit_in(title) > 0 ||
             has_word_of(title, "cycle cycles clock clocks clk")) {
    require(!has_word_of(title, "latency delay delta duration gap interval wait end done finish"),
            "the column '{}' is not the time at which a request is issued; delete it", title);
    take(columns.clock, "times");
    columns.seconds_per_unit = seconds_per_unit_in(title);
  } else if (title.find("time") != std::string::npos || title.find("tick") != std::string::npos) {
    throw InputError("the column '{}' has no unit; call it cycle, or time_ns and the like", title);
  } else if (title == "size" || title == "length" || title == "len" ||
             has_word_of(title, "bytes")) {
    take(columns.bytes, "sizes");
  } else if (names_an_operation(title)) {
    take(columns.operation, "operations");
  } else {
    require(is_remark_title(title) || title == "index" || title == "id",
            "the column '{}' is none of address, op, cycle, time_ns and bytes", title);
  }
  columns.titled.push_back(position);
}

}  // namespace

bool has_operation_title(std::string_view line) {
  const std::vector<std::string> titles = titles_in(line);
  // Prose has spaces between its words, or titles of many words.
  const auto is_short = [](const std::string& title) { return words_of(title, "_").size() <= 2; };
  return separator_in(line) != ' ' && titles.size() >= 3 && std::ranges::all_of(titles, is_short) &&
         std::ranges::any_of(titles, names_an_operation);
}

std::optional<TraceColumns> read_trace_header(std::string_view line) {
  const std::vector<std::string> titles = titles_in(line);
  const auto is_number = [](const std::string& title) {
    return !title.empty() && title[0] >= '0' && title[0] <= '9';
  };
  if (titles.size() < 2 || std::ranges::none_of(titles, names_an_address) ||
      std::ranges::any_of(titles, is_number))
    return std::nullopt;
  TraceColumns columns;
  columns.separator = separator_in(line);
  columns.may_have_index = titles[0].empty() || line.starts_with(' ');
  for (std::size_t position = 0; position < titles.size(); ++position) {
    if (!titles[position].empty()) place_column(titles[position], position, columns);
  }
  columns.ends_with_remark = is_remark_title(titles.back());
  require(columns.operation.has_value(), "no column is called op, for READ or WRITE");
  return columns;
}

}  // namespace tvp
