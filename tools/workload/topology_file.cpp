#include "tools/workload/topology_file.h"

#include <algorithm>

#include "software/graph/layers.h"
#include "support/arithmetic.h"
#include "support/csv.h"
#include "support/input_error.h"
#include "support/text.h"

namespace tvp {
namespace {

constexpr std::size_t kMostTopologyLayers = 65536;
constexpr std::int64_t kLongestSide = std::int64_t{1} << 31;
constexpr std::array<std::string_view, 3> kGemmColumns = {"M", "N", "K"};
constexpr std::array<std::string_view, 7> kConvColumns = {
    "the input's height",     "the input's width",     "the filter's height", "the filter's width",
    "the number of channels", "the number of filters", "the stride"};

// Columns go by position, as in SCALE-Sim. A header says only which form the rows have, and what
// follows their sizes.
class TopologyReader {
 public:
  explicit TopologyReader(std::vector<std::string>& notes) : notes_(notes) {}

  void read(CsvRow row) {
    give_one_name(row);
    std::size_t numbers = 0;
    for (std::size_t i = 1; i < row.fields.size(); ++i) numbers += row.has_number(i) ? 1 : 0;
    if (row.fields.size() == 1 || row.fields[0].starts_with('#')) return check_title(row);
    if (!has_three_sizes(row)) {
      if (numbers == 0 && take_header(row)) return;
      if (numbers < 2 && layers.empty() && header_.empty() &&
          row.fields.size() <= kGemmColumns.size())
        return;
    }
    if (in_context(row.place, [&] { return is_total(row); }))
      return note(row.place + ": this row is taken for a total, and is not run");
    in_context(row.place, [&] { add(row, numbers); });
  }

  std::vector<TopologyLayer> layers;

 private:
  // However badly they are written, such a row is no header.
  static bool has_three_sizes(const CsvRow& row) {
    return std::ranges::all_of(std::array{1, 2, 3}, [&](int column) {
      return row.at(column).find_first_of("0123456789") == 0;
    });
  }

  bool is_total(const CsvRow& row) const {
    const std::string name = lower_case(row.fields[0]);
    if (name == "total" || name == "totals" || name == "grand total") return !layers.empty();
    if (layers.size() < 2 || (name != "sum" && !name.empty())) return false;
    return std::ranges::all_of(std::array{0, 1, 2},
                               [&](int i) { return row.whole(i + 1) == sums_.at(i); });
  }

  // pandas puts an index before the names, and a table of products may have no names.
  void give_one_name(CsvRow& row) {
    const std::string second = lower_case(row.at(1));
    if (layers.empty() && (row.at(0).empty() || row.at(0) == "Unnamed: 0") &&
        (second.starts_with("layer") || second == "name"))
      has_index_ = true;
    if (layers.empty() && lower_case(row.at(0)) == "m" && second == "n") has_names_ = false;
    if (row.fields.size() == 1 || row.fields[0].starts_with('#')) return;
    if (has_index_) row.fields.erase(row.fields.begin());
    if (!has_names_) row.fields.insert(row.fields.begin(), fmt::format("layer{}", layers.size()));
  }

  // Reading by position would then take one size for another.
  static void check_order(const CsvRow& row, const std::vector<std::string>& names,
                          bool names_gemm) {
    const auto has = [&](const char* name) { return std::ranges::count(names, name) > 0; };
    require(names_gemm || !has("m") || !has("n") || !has("k") || names.size() > kConvColumns.size(),
            "{}: the columns must start with the name, M, N and K", row.place);
    const auto stride = std::ranges::find_if(
        names, [](const std::string& name) { return name.starts_with("stride"); });
    require(
        names_gemm || stride == names.end() || stride - names.begin() == std::ssize(kConvColumns),
        "{}: the columns must start with the name, height, width, filter height, filter width, "
        "channels, filters and stride",
        row.place);
  }

  // A row with another separator than the rest looks like a title, and must not vanish.
  static void check_title(const CsvRow& row) {
    const std::vector<std::string_view> words = words_of(row.fields[0], ",;\t| ");
    require(
        row.fields[0].starts_with('#') ||
            std::ranges::count_if(
                words, [](std::string_view word) { return parse_integer(word).has_value(); }) < 3,
        "{}: separate its fields with commas, as in: name, M, N, K,", row.place);
  }

  bool take_header(const CsvRow& row) {
    std::vector<std::string> names;
    for (const std::string& field : row.fields) names.push_back(lower_case(field));
    if (names.size() <= kGemmColumns.size()) return layers.empty() || row.at(1).starts_with('#');
    const bool names_gemm = std::is_permutation(names.begin() + 1, names.begin() + 4,
                                                std::array{"m", "n", "k"}.begin());
    const bool names_conv =
        std::any_of(names.begin() + 1, names.end(), [](const std::string& name) {
          return name.starts_with("ifmap") || name.starts_with("filter") ||
                 name.starts_with("stride");
        });
    // The first may say anything. After it, letters for sizes are a layer that lacks its numbers.
    if (!names_gemm && !names_conv && !(layers.empty() && header_.empty())) return false;
    check_order(row, names, names_gemm);
    if (names_gemm && (names[1] != "m" || names[2] != "n"))
      note(row.place +
           ": the columns are read as M, N, K whatever the header says, as SCALE-Sim reads them");
    header_ = names;
    has_gemm_header_ = names_gemm;
    return true;
  }

  void note(const std::string& text) {
    if (std::ranges::count(notes_, text) == 0) notes_.push_back(text);
  }

  static std::int64_t size_at(const CsvRow& row, std::size_t column, std::string_view meaning) {
    require(!row.at(column).empty(), "layer '{}': {} is missing, in field {}", row.fields[0],
            meaning, column + 1);
    const std::int64_t size = row.whole(column).value_or(0);
    require(size >= 1 && size <= kLongestSide,
            "layer '{}': {} is '{}', and must be a whole number from 1 to {}", row.fields[0],
            meaning, row.at(column), kLongestSide);
    return size;
  }

  void add(const CsvRow& row, std::size_t numbers) {
    const bool is_titled_gemm = has_gemm_header_ && header_.size() >= row.fields.size();
    const bool is_gemm =
        is_titled_gemm || (has_gemm_header_ ? numbers < kConvColumns.size()
                                            : header_.size() <= kConvColumns.size() &&
                                                  numbers <= kGemmColumns.size() + 1);
    const auto columns = is_gemm ? std::span<const std::string_view>(kGemmColumns) : kConvColumns;
    TopologyLayer layer = {row.fields[0], row.place, {}};
    for (const std::string_view meaning : columns)
      layer.sizes.push_back(size_at(row, layer.sizes.size() + 1, meaning));
    if (!is_gemm) layer.sizes.push_back(layer.sizes.back());
    for (std::size_t column = columns.size() + 1; column < row.fields.size(); ++column) {
      if (column == columns.size() + 1 || !title_of(column).empty()) read_extra(row, column, layer);
    }
    if (is_gemm) return keep(layer);
    const Shape& sizes = layer.sizes;
    require(sizes[2] <= sizes[0] && sizes[3] <= sizes[1],
            "layer '{}': its {}x{} filter is larger than its {}x{} input", layer.name, sizes[2],
            sizes[3], sizes[0], sizes[1]);
    if (layer.name.find("DP") == std::string::npos) return keep(layer);
    const std::int64_t channels = std::exchange(layer.sizes[4], 1);
    for (std::int64_t channel = 0; channel < channels; ++channel) {
      layer.name = fmt::format("{}Channel_{}", row.fields[0], channel);
      keep(layer);
    }
  }

  std::string title_of(std::size_t column) const {
    return column < header_.size() ? header_[column] : "";
  }

  void read_extra(const CsvRow& row, std::size_t column, TopologyLayer& layer) {
    const std::string title = title_of(column);
    const std::vector<std::string_view> ratio = words_of(row.at(column), ":");
    if (ratio.size() == 2 && parse_integer(ratio[0]) && ratio[0] != ratio[1])
      note("sparsity is not modelled, so the layers are dense, as with SparsitySupport off");
    const bool is_batch =
        title.find("batch") != std::string::npos && title.find("norm") == std::string::npos;
    if (is_batch ? row.at(column).empty() || row.at(column).starts_with('#')
                 : !row.has_number(column))
      return;
    if (is_batch) {
      layer.batch = size_at(row, column, "the batch");
    } else if (layer.sizes.size() > kGemmColumns.size() &&
               (title.empty() || title.find("stride") != std::string::npos)) {
      layer.sizes.back() = size_at(row, column, "the stride along the width");
    } else {
      require(!title.empty(),
              "layer '{}': it has four sizes; a product has three, and a convolution seven",
              layer.name);
      note(fmt::format("the column '{}' is ignored, as SCALE-Sim ignores it", title));
    }
  }

  void keep(const TopologyLayer& layer) {
    require(layers.size() < kMostTopologyLayers, "a topology may have {} layers",
            kMostTopologyLayers);
    layers.push_back(layer);
    for (std::size_t i = 0; i < sums_.size(); ++i) sums_.at(i) += layer.sizes[i];
  }

  std::vector<std::string>& notes_;
  std::vector<std::string> header_;
  std::array<std::int64_t, 3> sums_ = {};  // of the first sizes
  bool has_gemm_header_ = false, has_index_ = false, has_names_ = true;
};

}  // namespace

bool is_topology_file(const std::string& workload) {
  const std::string name = lower_case(workload);
  return name.ends_with(".csv") || name.ends_with(".tsv");
}

std::vector<TopologyLayer> read_topology(const std::filesystem::path& path,
                                         std::vector<std::string>& notes) {
  TopologyReader reader(notes);
  for (const CsvRow& row : read_csv(path)) reader.read(row);
  require(!reader.layers.empty(),
          "{}: it has no layer; a row is 'name, M, N, K,' or 'name, height, width, filter height, "
          "filter width, channels, filters, stride,'",
          path.string());
  return std::move(reader.layers);
}

void add_topology_layer(Graph& graph, const TopologyLayer& layer, const std::string& tensor,
                        ElementType type) {
  const Shape& sizes = layer.sizes;
  const bool is_gemm = sizes.size() == kGemmColumns.size();
  const Value input = graph.input(tensor + ".input", type,
                                  is_gemm ? Shape{layer.batch * sizes[0], sizes[2]}
                                          : Shape{layer.batch, sizes[0], sizes[1], sizes[4]});
  const Value weights = graph.input(tensor + ".weights", type,
                                    is_gemm ? Shape{sizes[2], sizes[1]} : part(sizes, 2, 6));
  graph.begin_origin({layer.name, is_gemm ? "MatMul" : "Conv"});
  // The last window may hang over the edge, where ONNX would leave it out.
  const auto slide = [&](int axis) {
    return Slide{sizes[2 + axis], sizes[6 + axis], 1, 0,
                 ceil_div(sizes[axis] - sizes[2 + axis], sizes[6 + axis]) + 1};
  };
  const Value output = is_gemm ? contract(unsqueeze(input, 1), transpose(weights, {1, 0}), 1)
                               : convolve_channels_last(input, weights, {slide(0), slide(1)});
  output.node->is_precise = true;
  graph.add_output(tensor, output);
}

}  // namespace tvp
