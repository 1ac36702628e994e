#include "runtime/files/dot_file.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <span>

#include "support/csv.h"
#include "support/input_error.h"
#include "support/text.h"

namespace tvp {
namespace {

constexpr std::size_t kLongestDot = 4096;

std::vector<float> values_in(std::string_view field, std::string_view column, FloatFormat format) {
  std::vector<float> values;
  for (const std::string_view word : words_of(field, " ")) {
    const std::optional<std::uint64_t> bits = parse_address(lower_case(word), 16);
    // A spreadsheet makes 0 of eight zeros.
    require(bits && (bits == 0 || word.size() == (lower_case(word).starts_with("0x") ? 10U : 8U)),
            "{}: '{}' is not the 8 hexadecimal digits of an fp32", column, word);
    const auto value = std::bit_cast<float>(
        static_cast<std::uint32_t>(format == formats::kTf32 ? *bits & ~0x1FFFU : *bits));
    require(std::isnan(value) || format.rounded(value) == value,
            "{}: {} is {}, which its type cannot hold", column, word, value);
    values.push_back(value);
  }
  require(!values.empty() && values.size() <= kLongestDot, "{} needs 1 to {} values", column,
          kLongestDot);
  return values;
}

}  // namespace

std::vector<DotProduct> read_dot_products(const std::filesystem::path& file, FloatFormat factors,
                                          FloatFormat sums) {
  const std::vector<CsvRow> rows = read_csv(file);
  const auto column = [](const CsvRow& row, std::string_view name) {
    return static_cast<std::size_t>(std::ranges::find(row.fields, name, lower_case) -
                                    row.fields.begin());
  };
  const auto header = std::ranges::find_if(rows, [&](const CsvRow& row) {
    return std::max({column(row, "a"), column(row, "b"), column(row, "c")}) < row.fields.size();
  });
  require(header != rows.end(), "{}: no header names the columns a, b and c", file.string());
  for (const std::string_view name : {"a", "b", "c", "d"})
    require(std::ranges::count(header->fields, name, lower_case) <= 1,
            "{}: two columns are called {}", header->place, name);
  std::vector<DotProduct> dots;
  for (const CsvRow& row : std::span(header + 1, rows.end())) {
    if (row.fields == header->fields || row.is_comment()) continue;
    in_context(row.place, [&] {
      const auto read = [&](std::string_view name, FloatFormat format) {
        return values_in(row.at(column(*header, name)), name, format);
      };
      const std::vector<float> a = read("a", factors), b = read("b", factors), c = read("c", sums);
      require(a.size() == b.size() && c.size() == 1,
              "a and b need as many values as each other, and c one; they have {}, {} and {}",
              a.size(), b.size(), c.size());
      dots.push_back({a, b, c[0], std::nullopt});
      if (column(*header, "d") == header->fields.size() || row.at(column(*header, "d")).empty())
        return;
      const std::vector<float> d = read("d", formats::kFp32);
      require(d.size() == 1, "d needs one value, and has {}", d.size());
      dots.back().d = std::bit_cast<std::uint32_t>(d[0]);
    });
  }
  require(!dots.empty(), "{}: it has no rows below its header", file.string());
  return dots;
}

}  // namespace tvp
