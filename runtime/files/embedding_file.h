#pragma once

#include <filesystem>
#include <map>

#include "compiler/frontends/embedding/embedding_job.h"

namespace tvp {

// docs/embeddings.md has the format. Throws InputError.
std::vector<EmbeddingTable> read_embedding_file(
    const std::filesystem::path& path, std::uint64_t seed,
    const std::map<std::string, std::string>& overrides = {});

}  // namespace tvp
