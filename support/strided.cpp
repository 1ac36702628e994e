#include "support/strided.h"

#include <cstring>

namespace tvp {
namespace {

template <std::size_t Bytes>
void copy_each(std::byte* to, std::int64_t to_stride, const std::byte* from,
               std::int64_t from_stride, std::int64_t count) {
  for (std::int64_t i = 0; i < count; ++i) {
    std::memcpy(to + i * to_stride, from + i * from_stride, Bytes);
  }
}

}  // namespace

void copy_elements(std::byte* to, std::int64_t to_stride, const std::byte* from,
                   std::int64_t from_stride, std::int64_t count, std::int64_t element_bytes) {
  if (to_stride == element_bytes && from_stride == element_bytes) {
    std::memcpy(to, from, static_cast<std::size_t>(count * element_bytes));
    return;
  }
  switch (element_bytes) {
    case 1: return copy_each<1>(to, to_stride, from, from_stride, count);
    case 2: return copy_each<2>(to, to_stride, from, from_stride, count);
    case 4: return copy_each<4>(to, to_stride, from, from_stride, count);
    default: return copy_each<8>(to, to_stride, from, from_stride, count);
  }
}

void Strided::add_loop(std::int64_t count, std::int64_t stride) {
  elements_ *= count;
  if (count == 1) return;
  if (rank_ > 0 && loops_[rank_ - 1].stride == count * stride) {
    loops_[rank_ - 1] = {loops_[rank_ - 1].count * count, stride};
  } else {
    loops_.at(rank_++) = {count, stride};
  }
}

std::pair<std::int64_t, std::int64_t> Strided::bounds() const {
  if (elements_ == 0) return {0, 0};
  std::int64_t low = 0;
  std::int64_t high = element_bytes_;
  for (int d = 0; d < rank_; ++d) {
    (loops_[d].stride < 0 ? low : high) += (loops_[d].count - 1) * loops_[d].stride;
  }
  return {low, high};
}

void Strided::gather(const std::byte* base, std::byte* dense) const {
  const std::int64_t stride = row().stride;
  for_each_row([&](std::int64_t offset, std::int64_t count) {
    copy_elements(dense, element_bytes_, base + offset, stride, count, element_bytes_);
    dense += count * element_bytes_;
  });
}

void Strided::scatter(const std::byte* dense, std::byte* base) const {
  const std::int64_t stride = row().stride;
  for_each_row([&](std::int64_t offset, std::int64_t count) {
    copy_elements(base + offset, stride, dense, element_bytes_, count, element_bytes_);
    dense += count * element_bytes_;
  });
}

}  // namespace tvp
