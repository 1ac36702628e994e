#include "support/bytes.h"

#include <sys/mman.h>

#include <cstdlib>
#include <new>

#include "support/arithmetic.h"

namespace tvp {
namespace {

constexpr std::size_t kCacheLine = 64;
constexpr std::size_t kHugePage = 2 * kMiB;

}  // namespace

Buffer::Buffer(std::size_t size) : size_(size) {
  if (size == 0) return;
  const std::size_t alignment = size < kHugePage ? kCacheLine : kHugePage;
  void* memory = nullptr;
  if (posix_memalign(&memory, alignment, size) != 0) throw std::bad_alloc();
  bytes_.reset(static_cast<std::byte*>(memory));
  // Only advice. Where it is taken, it saves a page fault for each 4 KiB.
  if (size >= kHugePage) madvise(memory, size / kHugePage * kHugePage, MADV_HUGEPAGE);
}

void Buffer::Free::operator()(std::byte* bytes) const { std::free(bytes); }

}  // namespace tvp
