#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <utility>

#include "compiler/data/tensor.h"

namespace tvp {

// A tensor whose type and shape are known, and whose values are made or checked when they are first
// asked for. So a job that is too large is refused before that work. Copies share the values.
class DeferredTensor {
 public:
  DeferredTensor() = default;
  DeferredTensor(ElementType type, Shape shape, std::function<Tensor()> make)
      : type_(type), shape_(std::move(shape)), make_(std::move(make)) {}

  ElementType type() const { return type_; }
  const Shape& shape() const { return shape_; }

  // Throws what `make` throws.
  const Tensor& values() const {
    std::optional<Tensor>& made = *made_;
    if (!made) made = make_();
    return *made;
  }

 private:
  ElementType type_ = ElementType::kF32;
  Shape shape_;
  std::function<Tensor()> make_;
  std::shared_ptr<std::optional<Tensor>> made_ = std::make_shared<std::optional<Tensor>>();
};

}  // namespace tvp
