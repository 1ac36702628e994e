#pragma once

#include <filesystem>
#include <vector>

#include <map>
#include "platforms/yaml_file.h"
#include "software/embedding/embedding_job.h"

namespace tvp {

// A job file's map, with new values at some dotted paths. Each of these throws InputError.
YAML::Node read_job_root(const std::filesystem::path& path,
                         const std::map<std::string, std::string>& overrides = {});
// embedding or kernel.
std::string job_kind(const std::filesystem::path& path, const YAML::Node& root);
// Also as in 1e6 or 1_000_000.
std::int64_t count_in(const YAML::Node& node, const std::string& name, std::int64_t lowest,
                      std::int64_t highest);

// docs/embeddings.md has the format. Throws InputError.
std::vector<EmbeddingTable> read_job_file(const std::filesystem::path& path, std::uint64_t seed,
                                          const std::map<std::string, std::string>& overrides = {});

// Each single value in the file, by its dotted path.
std::map<std::string, std::string> job_fields_in(const std::filesystem::path& path);

}  // namespace tvp
