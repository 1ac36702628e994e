#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <utility>

namespace tvp {

// Device and inode, which all names and links of one file share.
using FileId = std::pair<std::uint64_t, std::uint64_t>;

// Returns nullopt unless the path leads to a regular file.
std::optional<FileId> identity_of(const std::filesystem::path& path);

// Differs after any write to the file, even one that restores its size and modification time. A
// folder's stamp is that of its files' names, and a missing file has one too. Reads no contents.
std::string change_stamp(const std::filesystem::path& path);

// Equal in two runs only if reading the path gave the same. Unlike the stamp, it survives saving a
// small file again with the same contents. Returns nullopt for a pipe or a device.
std::optional<std::string> fingerprint(const std::filesystem::path& path);

}  // namespace tvp
