#pragma once

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "support/arithmetic.h"

namespace tvp {

// Grows the heap by about so many bytes, on huge pages. Thousands of chips, or of warps, are too
// many small objects for the host's TLB.
inline void reserve_huge_heap(std::uint64_t bytes) {
  constexpr std::uint64_t kPage = 2 * kMiB;
  constexpr int kUsualMappings = 65536;
  // The block must come from the heap, and stay there once it is free.
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, -1);
  char* const before = static_cast<char*>(sbrk(0));
  void* volatile block = std::malloc(bytes);
  std::free(block);
  mallopt(M_MMAP_MAX, kUsualMappings);
  char* const first = before + (kPage - reinterpret_cast<std::uintptr_t>(before) % kPage);
  char* const end = static_cast<char*>(sbrk(0));
  if (end > first) madvise(first, end - first, MADV_HUGEPAGE);
}

}  // namespace tvp
