#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tvp {

std::string lower_case(std::string_view text);
std::string_view trimmed(std::string_view text);
std::vector<std::string> split(std::string_view text, char separator);

// What lies between runs of any of the separators.
std::vector<std::string_view> words_of(std::string_view text, std::string_view separators);
std::string replaced(std::string_view text, std::string_view from, std::string_view to);

// All of the text, or nothing.
template <class Number, class... Base>
std::optional<Number> parse_number(std::string_view text, Base... base) {
  Number value = 0;
  const auto [stop, error] = std::from_chars(text.begin(), text.end(), value, base...);
  return error == std::errc() && stop == text.end() ? std::optional(value) : std::nullopt;
}
std::optional<std::int64_t> parse_integer(std::string_view text);

// In `base`, or in hexadecimal after 0x.
std::optional<std::uint64_t> parse_address(std::string_view text, int base = 10);

// How many letters must be added, removed or changed.
std::size_t edit_distance(std::string_view from, std::string_view to);

// The candidate that the fewest edits turn `word` into. Those that start with it come first.
std::string nearest_name(std::string_view word, const std::vector<std::string>& candidates);

// Replaces control characters, so that a name from a file cannot drive the terminal.
std::string printable(std::string_view text);

// As one word of a POSIX shell's command.
std::string shell_quoted(std::string_view word);
// "1.5 MiB".
std::string format_bytes(std::uint64_t bytes);

}  // namespace tvp
