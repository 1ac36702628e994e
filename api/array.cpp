#include <tensorvp/array.h>

#include "api/inside.h"

namespace tensorvp {
namespace {

tvp::Tensor checked_tensor(tvp::ElementType type, Array::Shape shape, tvp::SharedBytes bytes) {
  const std::int64_t wanted =
      detail::guarded([&] { return tvp::element_count(shape); }) * size_of(type);
  detail::insist(std::cmp_equal(bytes.size(), wanted), "{}{} takes {} bytes, and {} were given",
                 name_of(type), tvp::to_string(shape), wanted, bytes.size());
  return {type, std::move(shape), std::move(bytes)};
}

}  // namespace

tvp::ElementType detail::type_named(const std::string& name) {
  const std::optional<tvp::ElementType> type = tvp::element_type_named(name);
  if (!type)
    throw Error(fmt::format("'{}' is not a type such as float32, bfloat16 or int64", name));
  return *type;
}

tvp::NamedTensors detail::tensors_of(const NamedArrays& arrays) {
  tvp::NamedTensors tensors;
  for (const auto& [name, array] : arrays) tensors[name] = Inside::of(array);
  return tensors;
}

Array::Array(std::vector<float> values, Shape shape)
    : state_(std::make_shared<State>(checked_tensor(tvp::ElementType::kF32, std::move(shape),
                                                    tvp::SharedBytes::adopt(std::move(values))))) {}

Array::Array(std::vector<std::int64_t> values, Shape shape)
    : state_(std::make_shared<State>(checked_tensor(tvp::ElementType::kI64, std::move(shape),
                                                    tvp::SharedBytes::adopt(std::move(values))))) {}

Array::Array(const std::string& type, Shape shape, const void* data, std::size_t bytes) {
  tvp::Buffer copy(bytes);
  std::copy_n(static_cast<const std::byte*>(data), bytes, copy.data());
  state_ = std::make_shared<State>(checked_tensor(detail::type_named(type), std::move(shape),
                                                  tvp::SharedBytes::adopt(std::move(copy))));
}

std::string Array::type() const { return std::string(name_of(state_->tensor.type)); }

const Array::Shape& Array::shape() const { return state_->tensor.shape; }

const void* Array::data() const { return state_->tensor.bytes.data(); }

std::size_t Array::bytes() const { return state_->tensor.bytes.size(); }

std::vector<float> Array::floats() const {
  const tvp::Tensor converted = state_->tensor.converted(tvp::ElementType::kF32);
  const auto* first = reinterpret_cast<const float*>(converted.bytes.data());
  return {first, first + tvp::element_count(shape())};
}

std::vector<std::int64_t> Array::integers() const { return state_->tensor.integers(); }

}  // namespace tensorvp
