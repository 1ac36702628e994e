#include "tools/validate/measurement.h"

#include <algorithm>
#include <ranges>

#include "support/input_error.h"
#include "support/text.h"

namespace tvp {

namespace {

std::string column_name(const std::string& title) {
  static const std::map<std::string, std::string> usual = {
      {"platform", "chip"},  {"precision", "dtype"}, {"data type", "dtype"},
      {"datatype", "dtype"}, {"data_type", "dtype"}, {"time (us)", "microseconds"}};
  const auto found = usual.find(lower_case(title));
  return found == usual.end() ? lower_case(title) : found->second;
}

}  // namespace

std::string MeasuredRow::text(const std::string& name) const {
  if (name == "dtype" && !precision_.empty()) return precision_;
  return std::string(has_column(name) ? row_.at(columns_.at(name)) : "");
}

std::string MeasuredRow::word(const std::string& name) const { return lower_case(text(name)); }

std::int64_t MeasuredRow::count(const std::string& name, std::int64_t lowest) const {
  constexpr std::int64_t kHighest = std::int64_t{1} << 40;
  require(!word(name).empty(), "{} is missing", name);
  const std::int64_t value = row_.whole(columns_.at(name)).value_or(-1);
  require(value >= lowest && value <= kHighest,
          "{} is '{}', and must be a whole number from {} to 2^40", name, word(name), lowest);
  return value;
}

double MeasuredRow::number(const std::string& name) const {
  require(!word(name).empty(), "{} is missing", name);
  row_.require_clear_mark(columns_.at(name));
  const double value = row_.real(columns_.at(name)).value_or(0);
  require(value > 0, "{} is '{}', and must be a number above 0", name, word(name));
  return value;
}

std::vector<Measurement> read_measurements(const std::filesystem::path& path,
                                           const std::string& precision) {
  const std::vector<CsvRow> rows = read_csv(path);
  const auto header = std::ranges::find_if(rows, [](const CsvRow& row) {
    return row.fields.size() > 1 && std::ranges::any_of(row.fields, [](const std::string& field) {
             return std::ranges::count(
                        std::array{"microseconds", "time_us", "cycles", "fixed_cycles", "value"},
                        column_name(field)) > 0;
           });
  });
  require(header != rows.end(), "{}: no header names a column of times: microseconds or cycles",
          path.string());
  std::map<std::string, std::size_t> columns;
  for (std::size_t i = 0; i < header->fields.size(); ++i)
    require(columns.emplace(column_name(header->fields[i]), i).second || header->fields[i].empty(),
            "{}: two columns are called {}", header->place, header->fields[i]);
  // These titles may mean something else, so they count only where the usual one is absent.
  if (columns.contains("device")) columns.emplace("chip", columns.at("device"));
  if (columns.contains("type") && header + 1 != rows.end() &&
      header[1].at(columns.at("type")).find_first_of("0123456789") != std::string_view::npos)
    columns.emplace("dtype", columns.at("type"));

  const std::string time = columns.contains("time_us") ? "time_us" : "microseconds";
  std::vector<Measurement> all;
  for (const CsvRow& typed : std::ranges::subrange(header + 1, rows.end())) {
    if (typed.fields == header->fields || typed.fields[0].starts_with('#')) continue;
    const MeasuredRow row(columns, typed, precision);
    in_context(typed.place, [&] {
      require(typed.fields.size() <= header->fields.size(),
              "it has {} fields, and the header has {}", typed.fields.size(),
              header->fields.size());
      std::vector<Measurement> own = measured_copies(row);
      if (own.empty()) own = measured_kernels(row);
      require(!own.empty(),
              "the header ({}) names no kind of measurement that is known; for products, write "
              "chip,m,k,n,dtype,microseconds",
              header->place);
      require(!row.has_column("chip") || !row.word("chip").empty(), "chip is missing");
      for (Measurement& one : own) {
        if (one.simulate && one.cycles == 0)
          one.seconds =
              row.word("cycles").empty() || !row.word(time).empty() ? 1e-6 * row.number(time) : 0;
        if (one.simulate && one.cycles == 0 && one.seconds == 0) one.cycles = row.number("cycles");
        one.place = typed.place;
        one.chip = replaced(row.word("chip"), " ", "-");
        if (!row.word("cores").empty()) one.cores = row.count("cores");
        all.push_back(std::move(one));
      }
    });
  }
  require(!all.empty(), "{}: it has no rows below its header", path.string());
  return all;
}

}  // namespace tvp
