#include "compiler/ir/scalar/expr.h"

#include <algorithm>

namespace tvp {
namespace {

using Kind = Expr::Kind;

std::int64_t fold(Kind kind, std::int64_t a, std::int64_t b) {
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

Expr Expr::variable(std::int64_t slot) {
  Expr result(slot);
  result.kind_ = Kind::kVariable;
  return result;
}

Expr Expr::binary(Kind kind, const Expr& a, const Expr& b) {
  if (a.is_constant() && b.is_constant()) return fold(kind, a.number_, b.number_);
  if (kind == Kind::kSub && b.is_constant()) return a + -b.number_;
  const bool adds = kind == Kind::kAdd;
  const bool multiplies = kind == Kind::kMul;
  if (adds || multiplies) {
    // Constants go last, where they meet and fold.
    if (a.is_constant()) return binary(kind, b, a);
    if (b.is(adds ? 0 : 1)) return a;
    if (multiplies && b.is(0)) return 0;
    if (a.kind_ == kind && a.right().is_constant()) {
      return b.is_constant() ? binary(kind, a.left(), binary(kind, a.right(), b))
                             : binary(kind, binary(kind, a.left(), b), a.right());
    }
  }
  if (kind == Kind::kDiv && b.is(1)) return a;
  if (kind == Kind::kRem && b.is(1)) return 0;

  Expr result;
  result.kind_ = kind;
  result.left_ = std::make_shared<const Expr>(a);
  result.right_ = std::make_shared<const Expr>(b);
  return result;
}

}  // namespace tvp
