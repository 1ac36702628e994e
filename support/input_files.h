#pragma once

#include <filesystem>

namespace tvp {

// Every reader calls this with a file that it reads, so that no output replaces the file and a
// sweep knows what its results depend on. Call it also for a file that is looked for and may be
// absent: a result depends on that absence.
void record_input(const std::filesystem::path& path);

}  // namespace tvp
