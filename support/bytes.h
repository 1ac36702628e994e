#pragma once

#include <cstddef>
#include <cstring>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>

namespace tvp {

// Owned, uninitialised bytes, aligned to a cache line: tiles are large, and are overwritten at
// once.
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(std::size_t size);

  std::byte* data() const { return bytes_.get(); }
  std::size_t size() const { return bytes_ ? size_ : 0; }
  template <class T>
  T* as() const {
    return reinterpret_cast<T*>(bytes_.get());
  }

 private:
  struct Free {
    void operator()(std::byte* bytes) const;
  };

  std::unique_ptr<std::byte, Free> bytes_;
  std::size_t size_ = 0;
};

// Immutable bytes that keep their owner alive, so weights pass from file to HBM without a copy.
class SharedBytes {
 public:
  SharedBytes() = default;
  SharedBytes(std::shared_ptr<const void> owner, const void* data, std::size_t size)
      : owner_(std::move(owner)), data_(static_cast<const std::byte*>(data)), size_(size) {}

  // Takes over a Buffer, a vector or a string.
  template <class Container>
  static SharedBytes adopt(Container container) {
    const auto owner = std::make_shared<const Container>(std::move(container));
    return {owner, owner->data(), owner->size() * sizeof(*owner->data())};
  }

  const std::byte* data() const { return data_; }
  std::size_t size() const { return size_; }
  std::span<const std::byte> span() const { return {data_, size_}; }
  SharedBytes slice(std::size_t offset, std::size_t size) const {
    return {owner_, data_ + offset, size};
  }

 private:
  std::shared_ptr<const void> owner_;
  const std::byte* data_ = nullptr;
  std::size_t size_ = 0;
};

template <class T>
T load_unaligned(const void* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <class T>
void store_unaligned(void* to, const T& value) {
  std::memcpy(to, &value, sizeof value);
}

}  // namespace tvp
