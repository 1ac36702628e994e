#include "runtime/files/topology_columns.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <span>

#include "support/input_error.h"
#include "support/text.h"

namespace tvp {
namespace {

constexpr std::int64_t kLongestLayerSide = std::int64_t{1} << 31;

// A meaning is the name that messages give a column.
constexpr std::string_view kLayerName = "the name", kLayerBatch = "the batch",
                           kWidthStride = "the stride along the width",
                           kLayerPadding = "the padding", kLayerType = "the precision";
constexpr std::array<std::string_view, 3> kProductSizes = {"M", "N", "K"};
constexpr std::array<std::string_view, 7> kConvSizes = {
    "the input's height",     "the input's width",     "the filter's height", "the filter's width",
    "the number of channels", "the number of filters", "the stride"};
// These would change a layer, and SCALE-Sim has none of them. Only a neutral value is taken.
constexpr std::array<std::string_view, 4> kUnmodelledColumns = {
    kLayerPadding, "the dilation", "the number of groups", "the number of repeats"};

// By title, in lower case and with its words run together.
const std::map<std::string_view, std::string_view>& meanings_by_title() {
  static const auto all = [] {
    const std::map<std::string_view, std::string_view> titles = {
        {kLayerName, "layer layername name"},
        {kProductSizes[0], "m"},
        {kProductSizes[1], "n"},
        {kProductSizes[2], "k"},
        {kConvSizes[0], "ifmapheight ifmaph inputheight inputh inh ih height h"},
        {kConvSizes[1], "ifmapwidth ifmapw inputwidth inputw inw iw width w"},
        {kConvSizes[2], "filterheight filterh kernelheight kernelh fh kh r"},
        {kConvSizes[3], "filterwidth filterw kernelwidth kernelw fw kw s"},
        {kConvSizes[4], "channels channel numchannels inchannels inputchannels cin c"},
        {kConvSizes[5], "numfilter numfilters filters outchannels outputchannels cout"},
        {kConvSizes[6], "strides stride strideheight strideh"},
        {kWidthStride, "stridewidth stridew"},
        {kLayerBatch, "batch batchsize batches bs b"},
        {kLayerType, "precision dtype datatype"},
        {kUnmodelledColumns[0], "padding pad pads padh padw paddingheight paddingwidth"},
        {kUnmodelledColumns[1], "dilation dilations dilationh dilationw"},
        {kUnmodelledColumns[2], "groups group numgroups"},
        {kUnmodelledColumns[3], "repeat repeats count"}};
    std::map<std::string_view, std::string_view> meanings;
    for (const auto& [meaning, list] : titles) {
      for (const std::string_view title : words_of(list, " ")) meanings[title] = meaning;
    }
    return meanings;
  }();
  return all;
}

std::string run_together(std::string_view title) { return replaced(column_title(title), "_", ""); }

// A title or a value that asks for another kind of layer, or for another type.
bool changes_a_layer(std::string_view text) {
  const auto starts = [&](std::string_view stem) {
    const std::string title = column_title(text);
    return std::ranges::any_of(words_of(title, "_"),
                               [&](std::string_view word) { return word.starts_with(stem); });
  };
  return std::ranges::any_of(words_of("same depthwise transpose pad dilat dtype precision", " "),
                             starts);
}

bool is_switched_off(std::string_view text) {
  const std::vector<std::string_view> off = words_of("valid false no none -", " ");
  return std::ranges::count(off, lower_case(text)) > 0;
}

// Figures that follow from a layer's sizes, and numbers that only count the rows.
bool is_derived_title(const std::string& typed) {
  const std::string title = column_title(typed);
  const std::vector<std::string_view> words = words_of(title, "_");
  const std::vector<std::string_view> known = words_of(
      "flops mflops gflops tflops macs mmacs gmacs mac ops gops params parameters weights bytes kb "
      "mb kib mib ofmap output out eh ew e2 cycles time latency utilization utilisation intensity "
      "index id no row unnamed",
      " ");
  return std::ranges::find_first_of(words, known) != words.end();
}

[[noreturn]] void refuse_unknown(const std::string& typed) {
  std::vector<std::string> known;
  for (const auto& [title, meaning] : meanings_by_title()) known.emplace_back(title);
  throw InputError(
      "the column '{}' is not known; the nearest is '{}'. If it does not change the layer, start "
      "its title with 'note'",
      typed, nearest_name(run_together(typed), known));
}

std::int64_t size_at(const CsvRow& row, std::size_t column, std::string_view meaning) {
  require(!row.at(column).empty(), "{} is missing, in field {}", meaning, column + 1);
  const std::int64_t size = row.whole(column).value_or(0);
  require(size >= 1 && size <= kLongestLayerSide,
          "{} is '{}', and must be a whole number from 1 to {}", meaning, row.at(column),
          kLongestLayerSide);
  return size;
}

bool is_ratio(std::string_view text) { return text.find(':') != std::string_view::npos; }

bool is_size_like(std::string_view text) {
  return text.find_first_of("0123456789") == 0 && !is_ratio(text);
}

}  // namespace

TopologyColumns::TopologyColumns(const CsvRow& header) : titles_(header.fields) {
  constexpr std::size_t kMostColumns = 256;
  require(titles_.size() <= kMostColumns, "{}: a topology may have {} columns", header.place,
          kMostColumns);
  for (const std::string& title : titles_) {
    const auto known = meanings_by_title().find(run_together(title));
    meanings_.push_back(known == meanings_by_title().end() ? "" : known->second);
  }
  const auto give = [&](std::string_view meaning, std::size_t column) {
    if (column_of(meaning) == kNoColumn && column != kNoColumn) meanings_[column] = meaning;
  };
  // Files that come with SCALE-Sim call both of the input's sides its width.
  if (std::ranges::count(meanings_, kConvSizes[1]) == 2)
    give(kConvSizes[0], column_of(kConvSizes[1]));
  if (std::ranges::count(meanings_, kConvSizes[6]) == 2 && column_of(kWidthStride) == kNoColumn)
    *std::find(meanings_.rbegin(), meanings_.rend(), kConvSizes[6]) = kWidthStride;
  // In a convolution's usual letters, K or M counts the filters, and N is the batch.
  if (column_of(kConvSizes[2]) != kNoColumn &&
      (column_of("M") == kNoColumn || column_of("K") == kNoColumn)) {
    give(kConvSizes[5], std::min(column_of("K"), column_of("M")));
    give(kLayerBatch, column_of("N"));
  }
  name_column_ = column_of(kLayerName);
  if (!has_names() && meanings_[0].empty()) {
    if (is_complete() && run_together(titles_[0]).starts_with("batch"))
      in_context(header.place, [&] { refuse_unknown(titles_[0]); });
    name_column_ = 0;
  }
}

const TopologyColumns& TopologyColumns::untitled(const CsvRow& row) {
  static const TopologyColumns product(CsvRow{split("name,m,n,k", ','), ""});
  static const TopologyColumns convolution(CsvRow{split("name,h,w,r,s,c,k,stride", ','), ""});
  return std::count_if(row.fields.begin() + 1, row.fields.end(), is_size_like) <= 4 ? product
                                                                                    : convolution;
}

std::size_t TopologyColumns::column_of(std::string_view meaning) const {
  const auto found = std::ranges::find(meanings_, meaning);
  return found == meanings_.end() ? kNoColumn : found - meanings_.begin();
}

bool TopologyColumns::is_complete() const {
  const auto is_titled = [&](std::string_view size) { return column_of(size) != kNoColumn; };
  return std::ranges::all_of(kProductSizes, is_titled) ||
         std::ranges::all_of(kConvSizes, is_titled);
}

void TopologyColumns::refuse_as_incomplete() const {
  std::vector<std::string_view> missing;
  for (const std::string_view size : titles_.size() < kConvSizes.size()
                                         ? std::span<const std::string_view>(kProductSizes)
                                         : kConvSizes) {
    if (column_of(size) == kNoColumn) missing.push_back(size);
  }
  throw InputError(
      "of the titles '{}', none names {}; a header is 'Layer, M, N, K' or 'Layer, IFMAP Height, "
      "IFMAP Width, Filter Height, Filter Width, Channels, Num Filter, Strides', in any order",
      fmt::join(titles_, ", "), fmt::join(missing, " or "));
}

std::vector<std::size_t> TopologyColumns::sizes_in(const CsvRow& row) const {
  std::vector<std::size_t> product, convolution;
  for (const std::string_view size : kProductSizes) product.push_back(column_of(size));
  for (const std::string_view size : kConvSizes) convolution.push_back(column_of(size));
  if (std::ranges::count(convolution, kNoColumn) > 0) return product;
  // A table may have the columns of both kinds.
  const bool is_product =
      std::ranges::count(product, kNoColumn) == 0 && row.at(convolution[0]).empty();
  return is_product ? product : convolution;
}

TopologyLayer TopologyColumns::layer_in(const CsvRow& row, std::vector<std::string>& notes) const {
  TopologyLayer layer = {std::string(name_in(row)), row.place, {}};
  in_context(fmt::format("layer '{}'", layer.name), [&] {
    const std::vector<std::size_t> sizes = sizes_in(row);
    for (const std::size_t column : sizes)
      layer.sizes.push_back(size_at(row, column, meanings_[column]));
    if (!layer.is_product()) layer.sizes.push_back(layer.sizes.back());
    for (std::size_t column = 0; column < row.fields.size(); ++column) {
      // Past the titles, a gap or a # sets a remark apart.
      if (column >= titles_.size() && (row.at(column).empty() || row.at(column)[0] == '#')) break;
      if (column != name_column_ && !row.at(column).empty() &&
          std::ranges::count(sizes, column) == 0)
        read_extra(row, column, layer, notes);
    }
  });
  return layer;
}

void TopologyColumns::read_extra(const CsvRow& row, std::size_t column, TopologyLayer& layer,
                                 std::vector<std::string>& notes) const {
  const auto note = [&](const std::string& text) {
    if (std::ranges::count(notes, text) == 0) notes.push_back(text);
  };
  const std::string_view text = row.at(column);
  const std::string title = column < titles_.size() ? titles_[column] : "";
  const std::string_view meaning = column < titles_.size() ? meanings_[column] : "";
  if (meaning == kLayerName || is_remark_title(column_title(title))) return;
  require(meaning != kLayerType, "a layer has no {} of its own; delete it and give --precision",
          title);
  if (std::ranges::count(kUnmodelledColumns, meaning) > 0) {
    const int neutral = meaning == kLayerPadding ? 0 : 1;
    // A column called Group may hold labels, and PyTorch prints a pair as (1, 1).
    const bool is_label =
        run_together(title) == "group" && !is_size_like(text) && !changes_a_layer(text);
    const bool is_neutral = std::ranges::all_of(
        words_of(text, "()[], x"),
        [&](std::string_view part) { return parse_number<double>(part) == neutral; });
    return require(is_label || is_neutral || is_switched_off(text),
                   "{} is '{}', and only {} is modelled", meaning, text, neutral);
  }
  require(meaning.empty() || column_of(meaning) == column, "two columns give {}", meaning);
  // SCALE-Sim 2 takes a ninth field for the second stride.
  const bool is_ninth_field = title.empty() && column == kConvSizes.size() + 1 &&
                              column == column_of(kConvSizes[6]) + 1 && is_size_like(text);
  const std::vector<std::string_view> ratio = words_of(text, ": ");
  if (meaning == kLayerBatch) {
    layer.batch = size_at(row, column, meaning);
  } else if (!layer.is_product() && (meaning == kWidthStride || is_ninth_field)) {
    layer.sizes.back() = size_at(row, column, kWidthStride);
  } else if (is_ratio(text) && ratio.size() == 2 && parse_integer(ratio[0])) {
    if (ratio[0] != ratio[1])
      note("sparsity is not modelled, so the layers are dense, as with SparsitySupport off");
  } else if (is_size_like(text) && (column > 0 || !title.empty())) {
    require(
        !title.empty(),
        "field {} is a number with no title; a product has three sizes, and a convolution seven",
        column + 1);
    if (meaning.empty() && !is_derived_title(title)) refuse_unknown(title);
    note(fmt::format("the column '{}' is ignored, as SCALE-Sim ignores it", title));
  } else {
    require(!changes_a_layer(text) && (!changes_a_layer(title) || is_switched_off(text)),
            "'{}' in the column '{}' would change the layer, and is not modelled", text, title);
  }
}

}  // namespace tvp
