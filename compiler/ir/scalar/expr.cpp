#include "compiler/ir/scalar/expr.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace tvp {
namespace {

using Kind = Expr::Kind;

std::int64_t apply(Kind kind, std::int64_t a, std::int64_t b) {
  switch (kind) {
    case Kind::kAdd: return a + b;
    case Kind::kSub: return a - b;
    case Kind::kMul: return a * b;
    case Kind::kDiv: return a / b;
    case Kind::kRem: return a % b;
    case Kind::kMin: return std::min(a, b);
    default: return std::max(a, b);
  }
}

}  // namespace

Expr Expr::variable(std::int64_t number) {
  Expr result(number);
  result.kind_ = Kind::kVariable;
  return result;
}

Expr Expr::binary(Kind kind, const Expr& a, const Expr& b) {
  if (a.is_constant() && b.is_constant()) return apply(kind, a.number_, b.number_);
  if (kind == Kind::kSub && b.is_constant()) return a + -b.number_;
  const bool adds = kind == Kind::kAdd;
  const bool multiplies = kind == Kind::kMul;
  if (adds || multiplies) {
    // Constants go last, where they meet and combine.
    if (a.is_constant()) return binary(kind, b, a);
    if (b.is(adds ? 0 : 1)) return a;
    if (multiplies && b.is(0)) return 0;
    if (a.kind_ == kind && a.right().is_constant()) {
      return b.is_constant() ? binary(kind, a.left(), binary(kind, a.right(), b))
                             : binary(kind, binary(kind, a.left(), b), a.right());
    }
  }
  if ((kind == Kind::kMin || kind == Kind::kMax) && a == b) return a;
  if (kind == Kind::kSub && a == b) return 0;
  if (kind == Kind::kDiv && b.is(1)) return a;
  if (kind == Kind::kRem && b.is(1)) return 0;

  Expr result;
  result.kind_ = kind;
  result.operands_ = std::make_shared<const std::pair<Expr, Expr>>(a, b);
  return result;
}

void Expr::for_each_variable(const std::function<void(std::int64_t)>& visit) const {
  if (is_variable()) visit(number_);
  if (operands_ == nullptr) return;
  left().for_each_variable(visit);
  right().for_each_variable(visit);
}

std::strong_ordering Expr::operator<=>(const Expr& other) const {
  if (kind_ != other.kind_) return kind_ <=> other.kind_;
  if (operands_ == other.operands_) return number_ <=> other.number_;
  const std::strong_ordering lefts = left() <=> other.left();
  return std::is_neq(lefts) ? lefts : right() <=> other.right();
}

std::string to_string(const Expr& value) {
  if (value.is_constant()) return std::to_string(value.number());
  if (value.is_variable()) return fmt::format("s{}", value.number());
  const Kind kind = value.kind();
  if (kind >= Kind::kMin)
    return fmt::format("{}({}, {})", kind == Kind::kMin ? "min" : "max", to_string(value.left()),
                       to_string(value.right()));
  const auto bracketed = [](const Expr& operand) {
    const bool is_infix = operand.kind() >= Kind::kAdd && operand.kind() <= Kind::kRem;
    return is_infix ? "(" + to_string(operand) + ")" : to_string(operand);
  };
  constexpr std::array kSigns = {'+', '-', '*', '/', '%'};
  return fmt::format("{} {} {}", bracketed(value.left()),
                     kSigns.at(static_cast<int>(kind) - static_cast<int>(Kind::kAdd)),
                     bracketed(value.right()));
}

}  // namespace tvp
