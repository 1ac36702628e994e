#include "support/file_identity.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include <fstream>
#include <set>

namespace tvp {
namespace {

// Weights can take minutes to read, so a larger file is known by its stamp.
constexpr std::uintmax_t kLargestHashedFile = 16 << 20;

std::string short_hash(const std::string& text) {
  return fmt::format("{:x}", std::hash<std::string>()(text));
}

// Without what a running sweep itself puts there: folders, drafts and its journal.
std::string names_in(const std::filesystem::path& folder) {
  std::error_code error;
  std::set<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
    const std::string name = entry.path().filename();
    if (!entry.is_directory(error) && !name.starts_with(".tensorvp-") &&
        !name.ends_with(".journal"))
      names.insert(name);
  }
  return fmt::to_string(fmt::join(names, "/"));
}

}  // namespace

std::optional<FileId> identity_of(const std::filesystem::path& path) {
  struct stat status = {};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return FileId(status.st_dev, status.st_ino);
}

std::string change_stamp(const std::filesystem::path& path) {
  struct stat status = {};
  if (stat(path.c_str(), &status) != 0) return "missing";
  if (S_ISDIR(status.st_mode)) return "folder " + names_in(path);
  // No program can set st_ctim. The device is left out, since each host of a cluster numbers a
  // shared disk in its own way.
  return fmt::format("{} {} {}.{} {}.{}", status.st_ino, status.st_size, status.st_mtim.tv_sec,
                     status.st_mtim.tv_nsec, status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
}

std::optional<std::string> fingerprint(const std::filesystem::path& path) {
  std::error_code error;
  if (std::filesystem::is_other(path, error)) return std::nullopt;
  // Where a link leads matters too: the files that this one names are looked for beside it.
  const std::string place = std::filesystem::canonical(path, error).string() + '\0';
  const std::uintmax_t size = std::filesystem::file_size(path, error);
  if (error || size > kLargestHashedFile) return short_hash(place + change_stamp(path));
  std::string contents(size, 0);
  if (!std::ifstream(path, std::ios::binary).read(contents.data(), std::ssize(contents)))
    return std::nullopt;
  return short_hash(place + short_hash(contents));
}

}  // namespace tvp
