#pragma once

#include <optional>
#include <string_view>
#include <vector>

namespace tvp {

// What the header of a trace says about its columns.
struct TraceColumns {
  // Positions in a row, where columns without a title count too.
  std::vector<std::size_t> titled;
  std::optional<std::size_t> address, operation, clock, bytes;
  int address_base = 0;         // 0 if the title does not say
  double seconds_per_unit = 0;  // 0 if the clock column counts clocks
  char separator = ' ';
  bool may_have_index = false;    // as pandas writes one, with no title
  bool ends_with_remark = false;  // which may be any number of words
};

// Whether one of the titles of a line in lower case is that of the operation.
bool has_operation_title(std::string_view line);

// Nothing if the line, which is in lower case, is no header. Throws InputError for a header with a
// column that is missing, unknown or ambiguous.
std::optional<TraceColumns> read_trace_header(std::string_view line);

}  // namespace tvp
