#pragma once

#include <string_view>

#include "models/gpu/ptx/syntax.h"

namespace tvp::gpu {

// Cuts PTX into tokens, one ahead. A name keeps its suffixes, as in ld.global.f32, and a directive
// ends at the next dot. Throws InputError, without the place.
class Lexer {
 public:
  explicit Lexer(std::string_view text) : text_(text) {}

  // Empty at the end.
  std::string_view peek() const { return token_; }
  int line() const { return token_line_; }
  std::string_view take();
  bool accept(std::string_view token);
  void expect(std::string_view token);

  bool is_at_name() const;
  bool is_at_number() const;
  std::string name();
  Operand number();
  // A whole number that is written out, up to 2^36.
  std::uint64_t count();
  [[noreturn]] void refuse(std::string_view wanted) const;

 private:
  char at(std::size_t position) const { return position < text_.size() ? text_[position] : '\0'; }
  void skip_blanks();
  std::size_t token_end() const;

  std::string_view text_, token_;
  std::size_t next_ = 0;
  int line_ = 1, token_line_ = 1;
};

}  // namespace tvp::gpu
