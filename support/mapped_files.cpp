#include "support/mapped_files.h"

#include <utility>

#include "support/input_error.h"

namespace tvp {
namespace {

thread_local MappedFiles* collecting = nullptr;

}  // namespace

MappedFiles::Collector::Collector(MappedFiles& files) : outer_(std::exchange(collecting, &files)) {}

MappedFiles::Collector::~Collector() { collecting = outer_; }

void MappedFiles::note(const std::filesystem::path& path, const std::shared_ptr<void>& mapping) {
  struct stat status = {};
  if (collecting != nullptr && stat(path.c_str(), &status) == 0)
    collecting->files_.push_back({std::filesystem::absolute(path), status, mapping});
}

void MappedFiles::check_unchanged() const {
  for (const auto& [path, then, mapping] : files_) {
    struct stat now = {};
    // A mapping keeps the old contents of a file that was removed, or replaced by another.
    if (mapping.expired() || stat(path.c_str(), &now) != 0 || now.st_ino != then.st_ino) continue;
    require(now.st_size == then.st_size && now.st_mtim.tv_sec == then.st_mtim.tv_sec &&
                now.st_mtim.tv_nsec == then.st_mtim.tv_nsec,
            "{}: it has changed since it was loaded; load it again", path.string());
  }
}

}  // namespace tvp
