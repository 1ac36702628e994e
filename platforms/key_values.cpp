#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "platforms/keys.h"
#include "support/input_error.h"
#include "support/text.h"

namespace tvp {

std::string Key::legal_values() const {
  if (std::holds_alternative<bool*>(field)) return "true or false";
  if (!choices.empty()) return fmt::to_string(fmt::join(choices, " or "));
  if (std::holds_alternative<std::string*>(field)) return "words";
  if (lowest == highest) return format_quantity(lowest, unit);
  return fmt::format("{} to {}", format_quantity(lowest, unit), format_quantity(highest, unit));
}

void Key::set(std::string_view text) const {
  const auto check = [&](bool is_legal) {
    require(is_legal, "'{}' is not supported; it takes {}", text, legal_values());
  };
  const std::string word = lower_case(trimmed(text));
  if (const auto* flag = std::get_if<bool*>(&field)) {
    **flag = word == "true" || word == "yes" || word == "on" || word == "1";
    return check(**flag || word == "false" || word == "no" || word == "off" || word == "0");
  }
  if (const auto* chosen = std::get_if<std::string*>(&field)) {
    check(choices.empty() || std::ranges::count(choices, word) > 0);
    **chosen = word;
    return;
  }
  if (const auto* number = std::get_if<std::byte*>(&field)) {
    check(std::ranges::count(choices, word) > 0);
    **number = static_cast<std::byte>(std::ranges::find(choices, word) - choices.begin());
    return;
  }
  const double value = parse_quantity(text, unit);
  require((value >= lowest && value <= highest) || unit == Unit::kNone || !parse_integer(word),
          "'{}' has no unit, and so means {}; it takes {}", text, format_quantity(value, unit),
          legal_values());
  check(value >= lowest && value <= highest);
  if (const auto* real = std::get_if<double*>(&field)) {
    **real = value;
    return;
  }
  require(unit != Unit::kNone || value == std::round(value), "'{}' is not a whole number", text);
  *std::get<std::uint64_t*>(field) = std::llround(value);
}

std::string Key::text() const {
  if (const auto* flag = std::get_if<bool*>(&field)) return **flag ? "true" : "false";
  if (const auto* chosen = std::get_if<std::string*>(&field)) return **chosen;
  if (const auto* number = std::get_if<std::byte*>(&field))
    return choices.at(std::to_integer<std::size_t>(**number));
  if (const auto* real = std::get_if<double*>(&field)) return format_quantity(**real, unit);
  return format_quantity(static_cast<double>(*std::get<std::uint64_t*>(field)), unit);
}

}  // namespace tvp
