#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "models/numerics/element_type.h"

// The numbers that a user gives to a GPU's kernel, and whether their types can hold them.
namespace tvp {

// An argument or a fill, as a job file has it.
struct WrittenNumber {
  std::string text;
  double real = 0;
  // Exact where `real` is not. Nothing if the number has a fraction, or needs more than 64 bits.
  std::optional<std::uint64_t> magnitude = std::nullopt;
  bool is_written_whole = false;  // with neither a point nor an exponent
  bool is_hexadecimal = false;

  // Throws InputError if the type cannot hold it. A float may be rounded, but not to zero.
  std::uint64_t bits_as(ElementType type) const;
};

// Reads decimal and 0x numbers, true and false, and inf and nan, from text in lower case. A leading
// zero means nothing. Throws InputError for a number that no type can hold.
std::optional<WrittenNumber> read_written_number(std::string_view text);

}  // namespace tvp
