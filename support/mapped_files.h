#pragma once

#include <filesystem>
#include <memory>
#include <vector>

#include "support/file_identity.h"

namespace tvp {

// The files that something long-lived has mapped. A mapping is no snapshot: writing into the file
// changes the bytes, and shortening it makes reading them a crash.
class MappedFiles {
 public:
  // While it lives, `files` takes each file that this thread maps.
  class Collector {
   public:
    explicit Collector(MappedFiles& files);
    Collector(const Collector&) = delete;
    Collector& operator=(const Collector&) = delete;
    ~Collector();

   private:
    MappedFiles* outer_;
  };

  // For map_file.
  static void note(const std::filesystem::path& path, const std::shared_ptr<void>& mapping);

  // Throws InputError if a file whose bytes are still in use has been written since it was mapped.
  void check_unchanged() const;

 private:
  struct File {
    std::filesystem::path path;
    std::optional<FileId> identity;
    std::string stamp;
    std::weak_ptr<void> mapping;
  };

  std::vector<File> files_;
};

}  // namespace tvp
