#pragma once

#include <filesystem>
#include <vector>

#include <map>
#include "software/embedding/embedding_job.h"

namespace tvp {

// docs/embeddings.md has the format. Throws InputError.
std::vector<EmbeddingTable> read_job_file(const std::filesystem::path& path, std::uint64_t seed,
                                          const std::map<std::string, std::string>& overrides = {});

// Each single value in the file, by its dotted path.
std::map<std::string, std::string> job_fields_in(const std::filesystem::path& path);

}  // namespace tvp
