#include "runtime/validate/measurement.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "support/input_error.h"
#include "support/text.h"

namespace tvp {

namespace {

using ColumnNumbers = std::map<std::string, std::size_t>;

std::string column_name(const std::string& typed) {
  static const std::map<std::string, std::string> usual = {
      {"platform", "chip"},   {"gpu", "chip"},       {"precision", "dtype"},
      {"data_type", "dtype"}, {"datatype", "dtype"}, {"time_us", "microseconds"}};
  const std::string title = column_title(typed);
  return usual.contains(title) ? usual.at(title) : title;
}

// Any other title is refused: it may be a misspelt one, or say that something else was measured.
std::vector<std::string> known_columns() {
  constexpr std::string_view kOfAnyRow =
      "chip cores dtype kind name timer microseconds cycles fitted";
  constexpr std::string_view kOfLayers =
      "phase q_len kv_len kv_heads experts top_k shared_intermediate activation norms qk_norm "
      "qkv_bias window softcap op inputs";
  constexpr std::string_view kOfPrograms =
      "program dims pass image operations output_shape zero_weights flops";
  constexpr std::string_view kOfKernels = "out_dtype trans_a trans_b";
  constexpr std::string_view kOfCopies =
      "source destination active_cores dmas_in_flight fixed_cycles cycles_per_kib min_kib max_kib "
      "pattern hops tile_kib value unit topology flows kib_per_flow operation algorithm group_size "
      "input_bytes_per_device";
  constexpr std::string_view kForPeople =
      "index id date model implementation tflops gflops sheet_row max_median_error_cycles status "
      "min_microseconds max_microseconds std_microseconds pytorchsim_microseconds";
  std::vector<std::string> all = kernel_size_columns();
  for (const std::string_view list :
       {kOfAnyRow, kOfKernels, kOfLayers, kOfPrograms, kOfCopies, kForPeople}) {
    for (const std::string_view name : words_of(list, " ")) all.emplace_back(name);
  }
  return all;
}

ColumnNumbers columns_of(const CsvRow& header) {
  const std::vector<std::string> known = known_columns();
  ColumnNumbers columns;
  for (std::size_t i = 0; i < header.fields.size(); ++i) {
    const std::string name = column_name(header.fields[i]);
    if (name.empty() || is_remark_title(name)) continue;
    require(std::ranges::count(known, name) > 0 || name == "device" || name == "type",
            "the column '{}' is not known; the nearest is '{}'. To have it passed over, start its "
            "title with 'note'",
            header.fields[i], nearest_name(name, known));
    require(columns.emplace(name, i).second, "two columns are called {}", name);
  }
  // These titles may mean something else, so they count only where the usual one is absent.
  if (columns.contains("device")) columns.emplace("chip", columns.at("device"));
  if (columns.contains("type"))
    columns.emplace(columns.contains("dtype") ? "kind" : "dtype", columns.at("type"));
  return columns;
}

}  // namespace

std::string MeasuredRow::text(const std::string& name) const {
  if (name == "dtype" && !sources_.precision.empty()) return sources_.precision;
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
  const double value = row_.real(columns_.at(name)).value_or(0);
  require(value > 0, "{} is '{}', and must be a number above 0", name, word(name));
  return value;
}

std::string MeasuredRow::choice(const std::string& name,
                                const std::vector<std::string>& words) const {
  require(word(name).empty() || std::ranges::count(words, word(name)) > 0,
          "{} is '{}', and must be one of {}", name, printable(word(name)), fmt::join(words, ", "));
  return word(name).empty() ? words.at(0) : word(name);
}

bool MeasuredRow::is_set(const std::string& name) const {
  const std::string given = choice(name, {"no", "yes", "false", "true", "0", "1"});
  return given == "yes" || given == "true" || given == "1";
}

std::string type_in(const MeasuredRow& row, const std::string& column) {
  const std::string word = row.word(column);
  if (word == "f32" || word == "fp32" || word == "float32") return "f32";
  if (word == "f16" || word == "float16") return "fp16";
  return word.empty() || word == "bfloat16" ? "bf16" : word;
}

std::vector<Measurement> read_measurements(const RowSources& sources) {
  const std::filesystem::path& path = sources.file;
  const std::vector<CsvRow> rows = read_csv(path);
  const auto header = std::ranges::find_if(rows, [](const CsvRow& row) {
    return row.fields.size() > 1 && std::ranges::any_of(row.fields, [](const std::string& field) {
             return std::ranges::count(
                        std::array{"microseconds", "cycles", "fixed_cycles", "value"},
                        column_name(field)) > 0;
           });
  });
  require(header != rows.end(), "{}: no header names a column of times: microseconds or cycles",
          path.string());
  const ColumnNumbers columns = in_context(header->place, [&] { return columns_of(*header); });
  std::vector<Measurement> all;
  for (const CsvRow& typed : std::ranges::subrange(header + 1, rows.end())) {
    if (typed.fields == header->fields || typed.is_comment()) continue;
    const MeasuredRow row(columns, typed, sources);
    in_context(typed.place, [&] {
      require(typed.fields.size() <= header->fields.size(),
              "it has {} fields, and the header has {}", typed.fields.size(),
              header->fields.size());
      std::vector<Measurement> own;
      for (const auto read : {measured_programs, measured_decoder_layers, measured_operations,
                              measured_copies, measured_kernels}) {
        if (own.empty()) own = read(row);
      }
      require(!own.empty(),
              "the header ({}) names no kind of measurement that is known; for products, write "
              "chip,m,k,n,dtype,microseconds",
              header->place);
      require(!row.has_column("chip") || !row.word("chip").empty(), "chip is missing");
      const std::string timer = row.word("timer");
      require(timer.empty() || timer == "device" || timer == "host",
              "timer is device or host, and not '{}'", timer);
      const bool is_in_cycles = row.word("microseconds").empty() && !row.word("cycles").empty();
      for (Measurement& one : own) {
        if (timer == "host") one = {one.name, nullptr, "it was timed on the host"};
        if (one.simulate && one.cycles == 0 && is_in_cycles) one.cycles = row.number("cycles");
        if (one.simulate && one.cycles == 0) one.seconds = 1e-6 * row.number("microseconds");
        one.place = typed.place;
        one.is_fitted = row.is_set("fitted");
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
