#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace tvp::llm {

// The safetensors files that hold a folder's model; none if the folder has no weights at all.
// `named` is the config's `transformers_weights`, or empty. Throws InputError if the weights are in
// another format, or an adapter changes them.
std::vector<std::filesystem::path> find_weight_files(const std::filesystem::path& folder,
                                                     const std::string& named);

}  // namespace tvp::llm
