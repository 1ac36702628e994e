#include "runtime/files/kernel_numbers.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>

#include "models/numerics/small_floats.h"
#include "support/input_error.h"
#include "support/text.h"

namespace tvp {
namespace {

// Of a float type other than float64.
FloatFormat narrow_format_of(ElementType type) {
  return type == ElementType::kF32    ? formats::kFp32
         : type == ElementType::kF16  ? formats::kFp16
         : type == ElementType::kBf16 ? formats::kBf16
                                      : formats::kE4m3;
}

double largest_in(FloatFormat format) {
  return format.decode(format.encode(HUGE_VAL, Rounding::kNearestEven, true));
}

bool overflows(FloatFormat format, double value) {
  return std::isinf(value) ? !format.has_infinity
                           : !std::isnan(value) && !std::isfinite(format.rounded(value));
}

bool vanishes(FloatFormat format, double value) { return value != 0 && format.rounded(value) == 0; }

}  // namespace

std::uint64_t WrittenNumber::bits_as(ElementType type) const {
  if (type == ElementType::kF64) return std::bit_cast<std::uint64_t>(real);
  if (is_float(type)) {
    const FloatFormat format = narrow_format_of(type);
    require(!overflows(format, real), "{} is too large for {}, which ends at {:g}", text,
            name_of(type), largest_in(format));
    require(!vanishes(format, real), "{} is too small for {}, where it would be 0", text,
            name_of(type));
    return format.encode(real);
  }
  require(real == std::trunc(real), "{} is not a whole number", text);
  const auto limit = static_cast<std::uint64_t>(highest_integer(type));
  const std::uint64_t most = real >= 0 ? limit : is_signed_integer(type) ? limit + 1 : 0;
  require(magnitude.has_value() || is_written_whole || std::fabs(real) > static_cast<double>(most),
          "{} may not be exact; write out its digits", text);
  require(magnitude.has_value() && *magnitude <= most,
          "{} does not fit in {}, which holds {} to {}", text, name_of(type), lowest_integer(type),
          limit);
  return real < 0 ? -*magnitude : *magnitude;
}

std::optional<WrittenNumber> read_written_number(std::string_view text) {
  WrittenNumber number = {std::string(text)};
  const double sign = text.starts_with('-') ? -1 : 1;
  if (text.starts_with('-') || text.starts_with('+')) text.remove_prefix(1);
  std::string digits = text == "true" ? "1" : text == "false" ? "0" : replaced(text, "_", "");
  if (digits == ".inf" || digits == ".nan") digits.erase(0, 1);
  number.is_hexadecimal = digits.starts_with("0x");
  number.is_written_whole =
      number.is_hexadecimal || digits.find_first_not_of("0123456789") == std::string::npos;
  number.magnitude = parse_address(digits);
  if (number.magnitude) {
    number.real = sign * static_cast<double>(*number.magnitude);
    return number;
  }
  if (digits.ends_with('f') && digits != "inf") digits.pop_back();  // as in C's 0.5f
  const char* end = digits.data() + digits.size();
  const auto [stop, error] = std::from_chars(digits.data(), end, number.real);
  if (stop != end || error == std::errc::invalid_argument || digits.starts_with('-'))
    return std::nullopt;
  require(error == std::errc(), "{} is out of the range of every type", number.text);
  // Up to 2^53, a double holds every whole number.
  if (number.real == std::trunc(number.real) && number.real < 0x1p53)
    number.magnitude = static_cast<std::uint64_t>(number.real);
  number.real *= sign;
  return number;
}

}  // namespace tvp
