#pragma once

#include <optional>
#include <string_view>
#include <vector>

namespace tvp {

// What the header of a trace says about its columns.
struct TraceColumns {
  std::size_t count = 0;
  std::optional<std::size_t> address, operation, clock, bytes;
  int address_base = 0;           // 0 if the title does not say
  double seconds_per_unit = 0;    // 0 if the clock column counts clocks
  bool has_semicolons = false;    // and so perhaps decimal commas
  bool may_have_index = false;    // as pandas writes one, with no title
  bool ends_with_remark = false;  // which may be any number of words
};

// Nothing if the line, which is in lower case, is no header. Throws InputError for a header with a
// column that is missing, unknown or ambiguous.
std::optional<TraceColumns> read_trace_header(std::string_view line);

}  // namespace tvp
