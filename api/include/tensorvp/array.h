#pragma once

#include <tensorvp/platform.h>

#include <map>

namespace tensorvp {

// A row-major array on the host. It never changes, so copies share its bytes.
class Array {
 public:
  using Shape = std::vector<std::int64_t>;

  Array(std::vector<float> values, Shape shape);
  Array(std::vector<std::int64_t> values, Shape shape);
  // Copies the bytes. `type` is NumPy's name for it, or "bfloat16".
  Array(const std::string& type, Shape shape, const void* data, std::size_t bytes);

  std::string type() const;
  const Shape& shape() const;
  const void* data() const;
  std::size_t bytes() const;

  // Converted from whatever type it has.
  std::vector<float> floats() const;
  std::vector<std::int64_t> integers() const;

 private:
  friend struct detail::Inside;
  struct State;
  explicit Array(std::shared_ptr<const State> state) : state_(std::move(state)) {}
  std::shared_ptr<const State> state_;
};

using NamedArrays = std::map<std::string, Array>;

}  // namespace tensorvp
