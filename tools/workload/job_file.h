#pragma once

#include <filesystem>
#include <vector>

#include <map>
#include "software/embedding/embedding_job.h"

namespace tvp {

// docs/embeddings.md has the format. Throws InputError.
std::vector<EmbeddingTable> read_job_file(const std::filesystem::path& path, std::uint64_t seed,
                                          const std::map<std::string, std::string>& overrides = {});

// The dotted path of each single value in the file.
std::vector<std::string> job_fields_in(const std::filesystem::path& path);

}  // namespace tvp
