#include "support/files.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <ostream>
#include <system_error>

#include "support/input_error.h"
#include "support/input_files.h"
#include "support/mapped_files.h"
#include "support/signal_cleanup.h"

namespace tvp {
namespace {

namespace fs = std::filesystem;

}  // namespace

std::string last_error() { return std::generic_category().message(errno); }

SharedBytes map_file(const fs::path& path) {
  record_input(path);
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  require(!error, "{}: {}", path.string(), error.message());
  require(fs::is_regular_file(status), "{}: not a regular file", path.string());
  const std::size_t size = fs::file_size(path);
  if (size == 0) return {};

  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  require(file >= 0, "{}: {}", path.string(), last_error());
  void* data = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file, 0);
  const std::string cause = last_error();
  close(file);
  require(data != MAP_FAILED, "{}: {}", path.string(), cause);
  const std::shared_ptr<void> mapping(data, [size](void* mapped) { munmap(mapped, size); });
  MappedFiles::note(path, mapping);
  return {mapping, data, size};
}

void write_bytes(std::ostream& out, std::span<const std::byte> bytes) {
  out.write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes));
}

TemporaryFolder::TemporaryFolder() {
  std::string name = fs::temp_directory_path() / "tensorvp-XXXXXX";
  const SignalsHeld held;
  const bool is_made = mkdtemp(name.data()) != nullptr;
  require(is_made, "cannot make {}: {}", name, last_error());
  path_ = name;
  remove_with_files_on_signal(name);
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
  keep_on_signal(path_);
}

}  // namespace tvp
