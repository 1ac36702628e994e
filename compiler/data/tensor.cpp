#include "compiler/data/tensor.h"

#include <fmt/format.h>

#include <algorithm>

#include "models/numerics/lanes.h"
#include "support/input_error.h"

namespace tvp {
namespace {

template <class T>
std::vector<T> elements_as(const Tensor& tensor, ElementType type) {
  std::vector<T> values(element_count(tensor.shape));
  convert_elements(tensor.type, tensor.bytes.data(), type,
                   reinterpret_cast<std::byte*>(values.data()), values.size());
  return values;
}

}  // namespace

std::int64_t element_count(const Shape& shape) {
  require(shape.size() <= kMaxTensorRank, "a tensor has {} dimensions, and the limit is {}",
          shape.size(), kMaxTensorRank);
  std::int64_t count = 1;
  for (const std::int64_t size : shape) {
    if (size < 0) throw InputError("shape {} has a negative size", to_string(shape));
    if (__builtin_mul_overflow(count, std::max<std::int64_t>(size, 1), &count) ||
        count > kMaxTensorElements) {
      throw InputError("shape {} has more than 2^56 elements", to_string(shape));
    }
  }
  return std::ranges::count(shape, 0) > 0 ? 0 : count;
}

std::string to_string(const Shape& shape) { return fmt::format("[{}]", fmt::join(shape, ",")); }

Tensor Tensor::converted(ElementType to) const {
  if (to == type) return *this;
  const auto count = static_cast<std::size_t>(element_count(shape));
  Buffer result(count * size_of(to));
  convert_elements(type, bytes.data(), to, result.data(), count);
  return {to, shape, SharedBytes::adopt(std::move(result))};
}

std::vector<std::int64_t> Tensor::integers() const {
  return elements_as<std::int64_t>(*this, ElementType::kI64);
}

std::vector<double> Tensor::reals() const { return elements_as<double>(*this, ElementType::kF64); }

Tensor make_tensor(std::vector<std::int64_t> values, Shape shape) {
  return {ElementType::kI64, std::move(shape), SharedBytes::adopt(std::move(values))};
}

Tensor make_tensor(std::vector<double> values, Shape shape) {
  return {ElementType::kF64, std::move(shape), SharedBytes::adopt(std::move(values))};
}

}  // namespace tvp
