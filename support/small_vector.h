#pragma once

#include <absl/container/inlined_vector.h>

#include <algorithm>

namespace tvp {

// Keeps its first few items inside its owner. In a pod, each separate allocation is a cache miss.
template <class T, std::size_t N>
using SmallVector = absl::InlinedVector<T, N>;

// Asks about each item once, in order.
template <class T, std::size_t N, class Predicate>
void erase_where(SmallVector<T, N>& items, Predicate predicate) {
  items.erase(std::remove_if(items.begin(), items.end(), predicate), items.end());
}

}  // namespace tvp
