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
  if (collecting == nullptr) return;
  collecting->files_.push_back(
      {std::filesystem::absolute(path), identity_of(path), change_stamp(path), mapping});
}

void MappedFiles::check_unchanged() const {
  for (const auto& [path, identity, stamp, mapping] : files_) {
    // A mapping keeps the old contents of a file that was removed, or replaced by another.
    if (mapping.expired() || identity_of(path) != identity) continue;
    require(change_stamp(path) == stamp, "{}: it has changed since it was loaded; load it again",
            path.string());
  }
}

}  // namespace tvp
