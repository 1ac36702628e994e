#include "compiler/frontends/llm/weight_files.h"

#include <algorithm>
#include <array>
#include <iterator>
#include <set>

#include "compiler/frontends/llm/json_file.h"
#include "support/arithmetic.h"
#include "support/input_error.h"
#include "support/input_files.h"
#include "support/text.h"

namespace tvp::llm {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t kLargestIndex = 16 * kMiB;

// Hidden entries are left out: macOS leaves a hidden twin of each file on other systems' disks.
std::set<fs::path> entries_of(const fs::path& folder, std::error_code& error) {
  std::set<fs::path> entries;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    if (!entry->path().filename().string().starts_with('.')) entries.insert(entry->path());
  }
  return entries;
}

bool is_safetensors(const fs::path& file) {
  return lower_case(file.extension().string()) == ".safetensors";
}

bool looks_like_weights(const fs::path& file) {
  static const std::set<std::string_view> formats = {
      "bin",   "ckpt",      "distcp",  "engine",    "ggml",    "gguf",        "h5",    "hdf5",
      "keras", "llamafile", "mlmodel", "mlpackage", "msgpack", "nemo",        "onnx",  "onnx_data",
      "ot",    "pdparams",  "pt",      "pte",       "pth",     "safetensors", "tflite"};
  // These hold any kind of data, so only their names tell.
  static const std::set<std::string_view> containers = {"npz", "pb",  "pickle", "pkl",
                                                        "tar", "tgz", "zip"};
  const std::string name = lower_case(file.filename().string());
  const bool is_named_so =
      std::ranges::any_of(std::array{"checkpoint", "consolidated", "model", "param", "weight"},
                          [&](const char* word) { return name.find(word) != std::string::npos; });
  // Every suffix counts, as in model.safetensors.part or model.ckpt.index.
  const std::vector<std::string> parts = split(name, '.');
  return name != "training_args.bin" &&
         std::any_of(parts.begin() + 1, parts.end(), [&](const std::string& suffix) {
           return formats.contains(suffix) || (is_named_so && containers.contains(suffix));
         });
}

[[noreturn]] void refuse_unread(const fs::path& file) {
  throw InputError(
      "{}: only safetensors weights beside the config are read; save the model again with "
      "save_pretrained(), or put 'seeded_weights: true' in the job",
      printable(file.string()));
}

// Also one folder down, where Llama 3 has original/consolidated.00.pth.
void require_no_weights(const std::set<fs::path>& entries) {
  for (const fs::path& entry : entries) {
    if (looks_like_weights(entry)) refuse_unread(entry);
  }
  for (const fs::path& entry : entries) {
    std::error_code not_a_folder;
    for (const fs::path& inner : entries_of(entry, not_a_folder)) {
      if (looks_like_weights(inner)) refuse_unread(inner);
    }
  }
}

fs::path file_inside(const fs::path& folder, const std::string& name) {
  const fs::path path = fs::path(name).lexically_normal();
  require(!path.empty() && path.is_relative() && *path.begin() != ".." && printable(name) == name,
          "'{}' is not a file inside the model's folder", printable(name));
  return folder / path;
}

std::vector<fs::path> shards_in(const fs::path& index, const fs::path& folder) {
  const Json contents = read_json_object(index, kLargestIndex);
  return in_context(index.string(), [&] {
    require(has(contents, "weight_map") && contents["weight_map"].is_object() &&
                !contents["weight_map"].empty() &&
                std::ranges::all_of(contents["weight_map"], &Json::is_string),
            "it needs a 'weight_map', which gives each weight's file");
    std::set<fs::path> shards;
    for (const Json& name : contents["weight_map"]) shards.insert(file_inside(folder, name));
    return std::vector(shards.begin(), shards.end());
  });
}

std::vector<fs::path> named_files(const fs::path& folder, const std::string& named) {
  return in_context("transformers_weights", [&] {
    const fs::path file = file_inside(folder, named);
    if (named.ends_with(".safetensors.index.json")) return shards_in(file, folder);
    if (!is_safetensors(file)) refuse_unread(file);
    return std::vector{file};
  });
}

}  // namespace

// In the order in which transformers looks.
std::vector<fs::path> find_weight_files(const fs::path& folder, const std::string& named) {
  record_input(folder);
  std::error_code error;
  const std::set<fs::path> entries = entries_of(folder, error);
  require(!error, "{}: {}", folder.string(), error.message());
  const auto is_there = [&](const fs::path& file) {
    record_input(file);
    return entries.contains(file);
  };

  const fs::path adapter = folder / "adapter_config.json";
  require(!is_there(adapter),
          "{}: adapters are not supported; merge it into the weights with PEFT's "
          "merge_and_unload(), and save the model in a folder of its own",
          adapter.string());
  if (!named.empty()) return named_files(folder, named);
  if (const fs::path whole = folder / "model.safetensors"; is_there(whole)) return {whole};

  std::vector<fs::path> files;
  std::ranges::copy_if(entries, std::back_inserter(files), is_safetensors);
  if (const fs::path index = folder / "model.safetensors.index.json"; is_there(index)) {
    require(!files.empty(), "{}: the safetensors files that it lists are missing", index.string());
    return shards_in(index, folder);
  }
  for (const char* name : {"pytorch_model.bin", "pytorch_model.bin.index.json"}) {
    if (is_there(folder / name)) refuse_unread(folder / name);
  }
  // transformers would stop here, but shards that have lost their index are still the model.
  if (files.empty()) require_no_weights(entries);
  return files;
}

}  // namespace tvp::llm
