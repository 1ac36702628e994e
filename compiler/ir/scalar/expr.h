#pragma once

#include <cstdint>
#include <memory>

namespace tvp {

// An integer that the scalar core works out at run time. Constants fold as it is built, so a
// kernel of one tile needs no arithmetic at all.
class Expr {
 public:
  enum class Kind : std::uint8_t { kConstant, kVariable, kAdd, kSub, kMul, kDiv, kRem, kMin, kMax };

  Expr(std::int64_t constant = 0) : number_(constant) {}  // NOLINT(google-explicit-constructor)
  static Expr variable(std::int64_t slot);
  static Expr binary(Kind kind, const Expr& a, const Expr& b);

  Kind kind() const { return kind_; }
  bool is_constant() const { return kind_ == Kind::kConstant; }
  bool is(std::int64_t constant) const { return is_constant() && number_ == constant; }
  // The constant, or the variable's slot.
  std::int64_t number() const { return number_; }
  const Expr& left() const { return *left_; }
  const Expr& right() const { return *right_; }

 private:
  Kind kind_ = Kind::kConstant;
  std::int64_t number_;
  std::shared_ptr<const Expr> left_, right_;
};

inline Expr operator+(const Expr& a, const Expr& b) { return Expr::binary(Expr::Kind::kAdd, a, b); }
inline Expr operator-(const Expr& a, const Expr& b) { return Expr::binary(Expr::Kind::kSub, a, b); }
inline Expr operator*(const Expr& a, const Expr& b) { return Expr::binary(Expr::Kind::kMul, a, b); }
inline Expr operator/(const Expr& a, const Expr& b) { return Expr::binary(Expr::Kind::kDiv, a, b); }
inline Expr operator%(const Expr& a, const Expr& b) { return Expr::binary(Expr::Kind::kRem, a, b); }
inline Expr smaller(const Expr& a, const Expr& b) { return Expr::binary(Expr::Kind::kMin, a, b); }
inline Expr larger(const Expr& a, const Expr& b) { return Expr::binary(Expr::Kind::kMax, a, b); }

}  // namespace tvp
