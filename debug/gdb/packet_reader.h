#pragma once

#include <fmt/ranges.h>

#include <charconv>
#include <span>
#include <string>
#include <utility>

namespace tvp::debug {

// Takes a packet apart from its start. All but `skips` throws Malformed.
class PacketReader {
 public:
  struct Malformed {};

  explicit PacketReader(std::string_view text) : rest_(text) {}

  bool is_done() const { return rest_.empty(); }
  bool skips(std::string_view prefix) {
    const bool is_there = rest_.starts_with(prefix);
    if (is_there) rest_.remove_prefix(prefix.size());
    return is_there;
  }
  static void expect(bool condition) {
    if (!condition) throw Malformed{};
  }
  char letter() {
    expect(!is_done());
    return std::exchange(rest_, rest_.substr(1))[0];
  }

  // In hexadecimal, and then `separator`.
  std::uint64_t number(std::string_view separator = "") {
    std::uint64_t value = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value, 16);
    rest_.remove_prefix(end - rest_.data());
    expect(error == std::errc() && skips(separator));
    return value;
  }
  // 0 for any thread or for all.
  std::uint64_t thread() { return skips("-1") ? 0 : number(); }

  // These two read to the end.
  std::string hex_bytes() {
    std::string bytes;
    while (!is_done()) {
      const std::string pair = {letter(), letter()};
      PacketReader digits(pair);
      bytes += static_cast<char>(digits.number());
      expect(digits.is_done());
    }
    return bytes;
  }
  std::string escaped_bytes() {
    std::string bytes;
    while (!is_done()) bytes += skips("}") ? static_cast<char>(letter() ^ 0x20) : letter();
    return bytes;
  }

 private:
  std::string_view rest_;
};

inline std::string hex_of(std::string_view bytes) {
  return fmt::format(
      "{:02x}",
      fmt::join(std::span(reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size()), ""));
}

}  // namespace tvp::debug
