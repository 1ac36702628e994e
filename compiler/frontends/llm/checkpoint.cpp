#include "compiler/frontends/llm/checkpoint.h"

#include <algorithm>
#include <utility>

#include "compiler/frontends/llm/json_file.h"
#include "compiler/frontends/llm/weight_files.h"
#include "support/arithmetic.h"
#include "support/files.h"
#include "support/input_error.h"
#include "support/text.h"

namespace tvp::llm {
namespace {

constexpr std::uint64_t kLargestHeader = 16 * kMiB;

// Older code saved the rotary embedding's tables and the positions, which follow from the config.
// TRL saves the value head that it trains beside the model.
bool is_known_extra(const std::string& name) {
  return name.ends_with("rotary_emb.inv_freq") || name.ends_with("rotary_emb.cos_cached") ||
         name.ends_with("rotary_emb.sin_cached") || name.ends_with("position_ids") ||
         name.starts_with("v_head.");
}

bool have_same_values(const Tensor& a, const Tensor& b) {
  const ElementType common = a.type == b.type ? a.type : ElementType::kF32;
  return std::ranges::equal(a.converted(common).bytes.span(), b.converted(common).bytes.span());
}

}  // namespace

Checkpoint::Checkpoint(const std::filesystem::path& folder, const std::string& named)
    : folder_(folder.string()) {
  const std::vector<std::filesystem::path> files = find_weight_files(folder, named);
  for (const std::filesystem::path& file : files) {
    const SharedBytes contents = map_file(file);
    in_context(file.string(), [&] { add_entries(file.string(), contents); });
  }
  if (is_empty() && !files.empty()) throw InputError("{}: it holds no weights", files[0].string());
}

bool Checkpoint::tie_head() {
  const auto head = entries_.find(kHeadName);
  if (head == entries_.end()) return true;
  const Shape& shape = head->second.shape;
  const auto [table, was_missing] = entries_.emplace(kTableName, head->second);
  if (!was_missing && (table->second.shape != shape ||
                       !have_same_values(weight(kTableName, shape), weight(kHeadName, shape))))
    return false;
  entries_.erase(head);
  return true;
}

void Checkpoint::require_exactly(const WeightSpecs& specs) const {
  for (const auto& [name, spec] : specs) weight(name, spec.shape);
  for (const auto& [name, entry] : entries_) {
    require(specs.contains(name) || is_known_extra(name), "{}: config.json leaves '{}' unused; {}",
            entry.file, printable(name),
            name.ends_with(".bias") ? "see its model_type, attention_bias and mlp_bias"
                                    : "see its model_type and num_hidden_layers");
  }
}

void Checkpoint::add_entries(const std::string& file, const SharedBytes& contents) {
  require(!std::string_view(reinterpret_cast<const char*>(contents.data()), contents.size())
               .starts_with("version https:"),
          "it is a Git LFS pointer, and not the weights; run git lfs pull");
  require(contents.size() >= 8, "it is truncated: it has {} bytes", contents.size());
  const auto length = load_unaligned<std::uint64_t>(contents.data());
  require(length <= kLargestHeader,
          "it is not a safetensors file, or its header takes more than {}",
          format_bytes(kLargestHeader));
  require(length <= contents.size() - 8,
          "it is truncated: its header takes {} bytes, and it has {}", length + 8, contents.size());
  const Json header = parse_json_object(contents.span().subspan(8, length));
  const SharedBytes data = contents.slice(8 + length, contents.size() - 8 - length);
  for (const auto& item : header.items()) {
    if (item.key() == "__metadata__") continue;
    const Json& entry = item.value();
    const auto is_list = [&](const char* key) {
      return entry.contains(key) && entry[key].is_array() &&
             std::ranges::all_of(entry[key], &Json::is_number_unsigned);
    };
    require(is_list("shape") && is_list("data_offsets") && entry["data_offsets"].size() == 2 &&
                entry["data_offsets"][0] <= entry["data_offsets"][1] && entry.contains("dtype") &&
                entry["dtype"].is_string(),
            "'{}' has no valid dtype, shape and data_offsets", printable(item.key()));
    const std::uint64_t begin = entry["data_offsets"][0], end = entry["data_offsets"][1];
    require(end <= data.size(), "it is truncated: '{}' ends at byte {} of its data, which has {}",
            printable(item.key()), end, data.size());
    // A model that was saved without its head has no prefix.
    const bool is_bare = item.key().starts_with("layers.") ||
                         item.key().starts_with("embed_tokens.") || item.key().starts_with("norm.");
    const auto [known, is_new] = entries_.emplace(
        (is_bare ? "model." : "") + item.key(),
        Entry{file, entry["dtype"], entry["shape"], data.slice(begin, end - begin)});
    require(is_new, "'{}' is in {} too", printable(item.key()), known->second.file);
  }
}

Tensor Checkpoint::weight(const std::string& name, const Shape& shape) const {
  static const std::map<std::string, ElementType> types = {
      {"F32", ElementType::kF32}, {"F16", ElementType::kF16}, {"BF16", ElementType::kBf16}};
  require(entries_.contains(name), "{}: no safetensors file has '{}'; is one of them missing?",
          folder_, name);
  const auto& [file, dtype, own_shape, bytes] = entries_.at(name);
  require(types.contains(dtype), "{}: '{}' is {}, and weights are F32, F16 or BF16", file, name,
          printable(dtype));
  require(own_shape == shape, "{}: '{}' has shape {}, and config.json asks for {}", file, name,
          to_string(own_shape), to_string(shape));
  require(std::cmp_equal(bytes.size(), element_count(shape) * size_of(types.at(dtype))),
          "{}: '{}' has {} bytes, which do not suit its shape", file, name, bytes.size());
  return {types.at(dtype), shape, bytes};
}

}  // namespace tvp::llm
