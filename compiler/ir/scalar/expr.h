#pragma once

#include <compare>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>

namespace tvp {

// A run-time scalar: an integer that the chip works out while the program runs, such as a tile's
// address or the length of a KV cache. All three forms of a program use it. Constant parts are
// simplified as it is built, so a kernel of one tile needs no arithmetic at all.
class Expr {
 public:
  enum class Kind : std::uint8_t { kConstant, kVariable, kAdd, kSub, kMul, kDiv, kRem, kMin, kMax };

  Expr(std::int64_t constant = 0) : number_(constant) {}  // NOLINT(google-explicit-constructor)
  static Expr variable(std::int64_t number);
  static Expr binary(Kind kind, const Expr& a, const Expr& b);

  Kind kind() const { return kind_; }
  bool is_constant() const { return kind_ == Kind::kConstant; }
  bool is_variable() const { return kind_ == Kind::kVariable; }
  bool is(std::int64_t constant) const { return is_constant() && number_ == constant; }
  // The constant, or the variable's number.
  std::int64_t number() const { return number_; }
  const Expr& left() const { return operands_->first; }
  const Expr& right() const { return operands_->second; }

  void for_each_variable(const std::function<void(std::int64_t number)>& visit) const;

  // These compare how two expressions are written, and not their values.
  std::strong_ordering operator<=>(const Expr& other) const;
  bool operator==(const Expr& other) const { return std::is_eq(*this <=> other); }

 private:
  Kind kind_ = Kind::kConstant;
  std::int64_t number_;
  std::shared_ptr<const std::pair<Expr, Expr>> operands_;
};

inline Expr operator+(const Expr& a, const Expr& b) { return Expr::binary(Expr::Kind::kAdd, a, b); }
inline Expr operator-(const Expr& a, const Expr& b) { return Expr::binary(Expr::Kind::kSub, a, b); }
inline Expr operator*(const Expr& a, const Expr& b) { return Expr::binary(Expr::Kind::kMul, a, b); }
inline Expr operator/(const Expr& a, const Expr& b) { return Expr::binary(Expr::Kind::kDiv, a, b); }
inline Expr operator%(const Expr& a, const Expr& b) { return Expr::binary(Expr::Kind::kRem, a, b); }
inline Expr smaller(const Expr& a, const Expr& b) { return Expr::binary(Expr::Kind::kMin, a, b); }
inline Expr larger(const Expr& a, const Expr& b) { return Expr::binary(Expr::Kind::kMax, a, b); }
// How many pieces of `size` it takes to cover `length`.
inline Expr pieces_in(const Expr& length, std::int64_t size) {
  return (length + (size - 1)) / size;
}

// As in "min(s0 + 1, 64)", where s0 is variable 0.
std::string to_string(const Expr& value);

}  // namespace tvp
