#include "runtime/files/npz.h"

#include <fmt/format.h>
#include <unistd.h>
#include <zip.h>

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "runtime/files/npy.h"
#include "support/files.h"
#include "support/input_error.h"
#include "support/text.h"

namespace tvp {
namespace {

class NpzArchive {
 public:
  explicit NpzArchive(const std::filesystem::path& path)
      : path_(path.string()), file_(map_file(path)), zip_(nullptr, zip_discard) {
    zip_source_t* source = zip_source_buffer_create(file_.data(), file_.size(), 0, nullptr);
    zip_.reset(zip_open_from_source(source, ZIP_RDONLY, nullptr));
    if (!zip_) zip_source_free(source);
    require(zip_ != nullptr, "{}: not an .npz archive, or a truncated one", path_);
    constexpr std::string_view kEnding = ".npy";
    for (zip_int64_t i = 0; i < zip_get_num_entries(zip_.get(), 0); ++i) {
      zip_stat_t entry = {};
      if (zip_stat_index(zip_.get(), i, 0, &entry) != 0) continue;
      std::string_view name = entry.name;
      if (!name.ends_with(kEnding)) continue;
      name.remove_suffix(kEnding.size());
      require(arrays.emplace(name, entry).second, "{}: two arrays are called '{}'", path_, name);
    }
    require(!arrays.empty(), "{}: the archive has no array; save it with numpy.savez", path_);
  }

  Tensor read(const std::string& name) {
    return in_context(fmt::format("{}: array '{}'", path_, name),
                      [&] { return parse_npy(unpacked(arrays.at(name))); });
  }

  std::map<std::string, zip_stat_t> arrays;

 private:
  SharedBytes unpacked(const zip_stat_t& entry) {
    // No true size is past these two, so a small file cannot ask for much memory.
    constexpr std::uint64_t kBestDeflateRatio = 1032;
    const auto host_bytes =
        static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
    const std::uint64_t limit = std::min(host_bytes, kBestDeflateRatio * file_.size());
    require(entry.size <= limit - unpacked_bytes_, "unpacked, the archive may take {}",
            format_bytes(limit));
    unpacked_bytes_ += entry.size;

    const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> member(
        zip_fopen_index(zip_.get(), entry.index, 0), zip_fclose);
    if (!member) throw InputError("{}", zip_strerror(zip_.get()));
    Buffer bytes(entry.size);
    // libzip compares the checksum when a read meets the end.
    char extra = 0;
    const bool is_whole =
        std::cmp_equal(zip_fread(member.get(), bytes.data(), entry.size), entry.size) &&
        zip_fread(member.get(), &extra, 1) == 0;
    require(is_whole, "it is damaged: its size or its checksum is wrong");
    return SharedBytes::adopt(std::move(bytes));
  }

  std::string path_;
  SharedBytes file_;
  std::unique_ptr<zip_t, decltype(&zip_discard)> zip_;
  std::uint64_t unpacked_bytes_ = 0;
};

}  // namespace

std::map<std::string, Tensor> read_npz(const std::filesystem::path& path) {
  NpzArchive archive(path);
  std::map<std::string, Tensor> tensors;
  for (const auto& array : archive.arrays) tensors[array.first] = archive.read(array.first);
  return tensors;
}

Tensor read_npz_array(const std::filesystem::path& path, const std::string& name) {
  NpzArchive archive(path);
  if (archive.arrays.size() == 1) return archive.read(archive.arrays.begin()->first);
  if (archive.arrays.contains(name)) return archive.read(name);
  std::vector<std::string> names;
  for (const auto& array : archive.arrays) names.push_back(array.first);
  throw InputError("{}: it must have one array{}; its arrays are: {}", path.string(),
                   name.empty() ? "" : fmt::format(", or one called '{}'", name),
                   fmt::join(names, ", "));
}

}  // namespace tvp
