#include "runtime/files/topology_file.h"

#include <algorithm>
#include <map>
#include <optional>
#include <span>
#include <utility>

#include "runtime/files/topology_columns.h"
#include "support/arithmetic.h"
#include "support/csv.h"
#include "support/input_error.h"
#include "support/text.h"

namespace tvp {
namespace {

constexpr std::size_t kMostTopologyLayers = 65536;

std::ptrdiff_t numbers_in(std::span<const std::string> fields) {
  return std::ranges::count_if(
      fields, [](const std::string& field) { return field.find_first_of("0123456789") == 0; });
}

bool is_header(const CsvRow& row) {
  return numbers_in(row.fields) == 0 && TopologyColumns(row).is_complete();
}

// What lies above the header is the table's title. Without a header, only short rows are.
std::span<const CsvRow> without_title(std::span<const CsvRow> rows) {
  const auto first_layer = std::ranges::find_if(
      rows, [](const CsvRow& row) { return !row.is_comment() && numbers_in(row.fields) >= 3; });
  const auto header = std::find_if(rows.begin(), first_layer, is_header);
  if (header != first_layer) return {header, rows.end()};
  const auto first = std::ranges::find_if(rows, [](const CsvRow& row) {
    return !row.is_comment() && (row.fields.size() > 3 || numbers_in(row.fields) > 1);
  });
  if (first != rows.end() && numbers_in(first->fields) == 0)
    in_context(first->place, [&] { TopologyColumns(*first).refuse_as_incomplete(); });
  return {first, rows.end()};
}

class TopologyReader {
 public:
  explicit TopologyReader(std::vector<std::string>& notes) : notes_(notes) {}

  void read(const CsvRow& row) {
    if (is_header(row)) {
      // NumPy writes its header as a comment, but a later one has been commented out.
      if (!row.is_comment() || (!columns_ && layers.empty())) columns_.emplace(row);
    } else if (row.fields.size() == 1 || (row.fields.size() == 2 && row.at(1).starts_with('#'))) {
      check_subtitle(row);
    } else if (row.is_comment()) {
      require(!parse_integer(row.at(0).substr(1)) || numbers_in(row.fields) < 3,
              "'{}' may be a layer's name or start a comment; rename it, or write '# '", row.at(0));
    } else {
      const TopologyColumns& columns = columns_ ? *columns_ : TopologyColumns::untitled(row);
      require(total_place_.empty(),
              "it follows {}, which looks like the table's total; rename that row if it is a layer",
              total_place_);
      const std::string name = replaced(column_title(columns.name_in(row)), "_", "");
      require(name != "subtotal", "a subtotal is no layer; delete its row");
      if (!is_total(row, columns)) return add(columns.layer_in(row, notes_), columns.sizes_in(row));
      total_place_ = row.place;
      notes_.push_back(row.place + ": this row is the total of those above, and is not run");
    }
  }

  std::vector<TopologyLayer> layers;

 private:
  // A row with another separator than the rest looks like a subtitle, and must not vanish.
  static void check_subtitle(const CsvRow& row) {
    const auto is_integer = [](std::string_view word) { return parse_integer(word).has_value(); };
    require(row.is_comment() ||
                std::ranges::count_if(words_of(row.fields[0], ",;\t| "), is_integer) < 3,
            "separate its fields with commas, as in: name, M, N, K,");
  }

  // A spreadsheet's total: by its name, and because each size that it has is its column's sum.
  bool is_total(const CsvRow& row, const TopologyColumns& columns) const {
    constexpr std::array kNames = {"total", "totals", "grand total", "sum"};
    const std::string name = lower_case(columns.name_in(row));
    const bool is_named = std::ranges::count(kNames, name) > 0;
    if (rows_ == 0 || (!is_named && (!name.empty() || !columns.has_names() || rows_ < 2)))
      return false;
    const std::vector<std::size_t> sizes = columns.sizes_in(row);
    bool has_sizes = false;
    for (const std::size_t column : sizes) {
      if (row.at(column).empty()) continue;
      if (!sums_.contains(column) || row.whole(column) != sums_.at(column)) return false;
      has_sizes = true;
    }
    require(rows_ > 1 || !has_sizes,
            "'{}' may be a layer or the total of the one above; rename it or delete it", name);
    return true;
  }

  void add(TopologyLayer layer, const std::vector<std::size_t>& columns) {
    for (std::size_t i = 0; i < columns.size(); ++i) sums_[columns[i]] += layer.sizes[i];
    if (layer.name.empty()) layer.name = fmt::format("layer{}", rows_);
    ++rows_;
    if (layer.is_product()) return keep(layer);
    const Shape& sizes = layer.sizes;
    require(sizes[2] <= sizes[0] && sizes[3] <= sizes[1],
            "layer '{}': its {}x{} filter is larger than its {}x{} input", layer.name, sizes[2],
            sizes[3], sizes[0], sizes[1]);
    if (layer.name.find("DP") == std::string::npos) return keep(layer);
    const std::string name = layer.name;
    const std::int64_t channels = std::exchange(layer.sizes[4], 1);
    for (std::int64_t channel = 0; channel < channels; ++channel) {
      layer.name = fmt::format("{}Channel_{}", name, channel);
      keep(layer);
    }
  }

  void keep(const TopologyLayer& layer) {
    require(layers.size() < kMostTopologyLayers, "a topology may have {} layers",
            kMostTopologyLayers);
    layers.push_back(layer);
  }

  std::vector<std::string>& notes_;
  std::optional<TopologyColumns> columns_;
  std::map<std::size_t, std::int64_t> sums_;  // by column
  std::size_t rows_ = 0;
  std::string total_place_;
};

}  // namespace

bool is_topology_file(const std::string& workload) {
  const std::string name = lower_case(workload);
  return name.ends_with(".csv") || name.ends_with(".tsv");
}

std::vector<TopologyLayer> read_topology(const std::filesystem::path& path,
                                         std::vector<std::string>& notes) {
  TopologyReader reader(notes);
  const std::vector<CsvRow> rows = read_csv(path);
  for (const CsvRow& row : without_title(rows)) in_context(row.place, [&] { reader.read(row); });
  require(!reader.layers.empty(),
          "{}: it has no layer; a row is 'name, M, N, K,' or 'name, height, width, filter height, "
          "filter width, channels, filters, stride,'",
          path.string());
  return std::move(reader.layers);
}

}  // namespace tvp
