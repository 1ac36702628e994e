#pragma once

#include "models/gpu/ptx/lexer.h"

// PTX's constant expressions. Each function throws InputError, without the place.
namespace tvp::gpu {

// How deep parentheses, braces and blocks may nest.
inline constexpr int kDeepestNesting = 64;

// Whether an expression starts here. It takes a copy of the lexer, to look ahead.
bool is_at_constant(Lexer lexer);

// Reads an expression, and gives its value as an integer or a real operand.
Operand parse_constant(Lexer& lexer);
// `what` names the expression in the message for a real one.
std::uint64_t parse_whole_constant(Lexer& lexer, std::string_view what);
// The `+ expression` after a name, or 0 if there is none.
std::uint64_t parse_offset(Lexer& lexer);

// The bits of a number as a value of this type.
std::uint64_t literal_bits(const Operand& number, Type type);

}  // namespace tvp::gpu
