#pragma once

#include <filesystem>
#include <vector>

#include "software/embedding/embedding_job.h"

namespace tvp {

// docs/embeddings.md has the format. Throws InputError.
std::vector<EmbeddingTable> read_job_file(const std::filesystem::path& path, std::uint64_t seed);

}  // namespace tvp
