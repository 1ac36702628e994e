#pragma once

#include "models/gpu/ptx/lexer.h"

// The declarations of variables and parameters. Each function throws InputError, without the place.
namespace tvp::gpu {

bool is_at_declaration(const Lexer& lexer);

// `.global .u32 a, b[2] = {1, 2};`
std::vector<Variable> parse_declaration(Lexer& lexer);

// `(.param .u64 x, .reg .f32 y)`, or nothing if no parenthesis opens here.
std::vector<Variable> parse_parameters(Lexer& lexer);

}  // namespace tvp::gpu
