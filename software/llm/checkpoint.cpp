#include "software/llm/checkpoint.h"

#include <set>

#include "software/llm/json_file.h"
#include "support/arithmetic.h"
#include "support/files.h"

namespace tvp::llm {
namespace {

constexpr std::uint64_t kLargestHeader = 16 * kMiB;

}  // namespace

Checkpoint::Checkpoint(const std::filesystem::path& folder) : folder_(folder.string()) {
  std::error_code error;
  const std::set<std::filesystem::path> files(std::filesystem::directory_iterator(folder, error),
                                              {});
  require(!error, "{}: {}", folder_, error.message());
  // A folder may hold the weights in other forms too, such as consolidated.safetensors.
  const std::filesystem::path whole = folder / "model.safetensors",
                              index = folder / "model.safetensors.index.json";
  for (const std::filesystem::path& file : files) {
    const std::string name = file.filename().string();
    // macOS leaves a hidden twin of each file on other systems' disks.
    if (lower_case(file.extension().string()) != ".safetensors" || name.starts_with("._") ||
        (files.contains(whole) && file != whole) ||
        (files.contains(index) && name.starts_with("consolidated")))
      continue;
    const SharedBytes contents = map_file(file);
    in_context(file.string(), [&] { add_entries(file.string(), contents); });
  }
  for (const std::filesystem::path& file : files) {
    require(!is_empty() || !file.filename().string().starts_with("pytorch_model") ||
                file.extension() != ".bin",
            "{}: only safetensors weights are read; save the model again with save_pretrained()",
            file.string());
  }
  require(!is_empty() || !files.contains(index),
          "{}: the safetensors files that it lists are missing", index.string());
}

bool Checkpoint::has_own_head() const {
  const auto head = entries_.find("lm_head.weight"),
             table = entries_.find("model.embed_tokens.weight");
  if (head == entries_.end() || table == entries_.end()) return false;
  return !std::ranges::equal(head->second.bytes.span(), table->second.bytes.span());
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
  const nlohmann::json header = parse_json_object(contents.span().subspan(8, length));
  const SharedBytes data = contents.slice(8 + length, contents.size() - 8 - length);
  for (const auto& item : header.items()) {
    if (item.key() == "__metadata__") continue;
    const nlohmann::json& entry = item.value();
    const auto is_list = [&](const char* key) {
      return entry.contains(key) && entry[key].is_array() &&
             std::ranges::all_of(entry[key], &nlohmann::json::is_number_unsigned);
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
