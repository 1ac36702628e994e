#include "compiler/tpu/emit/scalar_code.h"

#include <array>
#include <bit>
#include <stdexcept>

#include "models/isa/address_map.h"

namespace tvp {
namespace {

using namespace riscv;
using Kind = Expr::Kind;

constexpr Word kZero = 0;
constexpr Word kSpillBase = 2;  // sp
constexpr Word kIssueBase = 3;  // gp
constexpr auto kTemporaries = std::to_array<Word>({5, 6, 7, 28, 29, 30, 31, 1});
constexpr Word kFirstVariable = 8;
constexpr std::int64_t kVariableRegisters = 20;
constexpr std::int64_t kSpillSlots = 256;

bool fits_immediate(std::int64_t value) { return value == sign_extend(value, 12); }

bool is_in_register(const Expr& value) {
  return value.kind() == Kind::kVariable && value.number() < kVariableRegisters;
}
Word register_of(const Expr& variable) {
  return kFirstVariable + static_cast<Word>(variable.number());
}
std::int64_t spill_offset(const Expr& variable) {
  return 8 * (variable.number() - kVariableRegisters);
}

Word move(Word to, Word from) { return i_type(kOpImm, kAdd, to, from, 0); }

}  // namespace

ScalarCode::ScalarCode() {
  load_constant(kSpillBase, isa::kSmem);
  load_constant(kIssueBase, isa::kIssuePort);
}

void ScalarCode::load_constant(Register to, std::int64_t value) {
  const std::int64_t low = sign_extend(value, 12);
  if (value == low) return emit(i_type(kOpImm, kAdd, to, kZero, low));
  const auto high = static_cast<std::uint64_t>(value) - static_cast<std::uint64_t>(low);
  if (sign_extend(high, 32) == sign_extend(high, 64)) {
    emit(u_type(kLui, to, sign_extend(high, 32)));
  } else {
    const int shift = std::countr_zero(high);
    load_constant(to, sign_extend(high, 64) >> shift);
    emit(i_type(kOpImm, kSll, to, to, shift));
  }
  if (low != 0) emit(i_type(kOpImm, kAdd, to, to, low));
}

ScalarCode::Register ScalarCode::evaluate(const Expr& value, std::size_t depth) {
  if (value.is(0)) return kZero;
  if (is_in_register(value)) return register_of(value);
  evaluate_into(kTemporaries.at(depth), value, depth);
  return kTemporaries.at(depth);
}

void ScalarCode::evaluate_into(Register to, const Expr& value, std::size_t depth) {
  if (value.is_constant()) return load_constant(to, value.number());
  if (is_in_register(value)) return emit(move(to, register_of(value)));
  if (value.kind() == Kind::kVariable)
    return emit(i_type(kLoad, kDouble, to, kSpillBase, spill_offset(value)));

  const Register a = evaluate(value.left(), depth);
  const Expr& right = value.right();
  if (value.kind() == Kind::kAdd && right.is_constant() && fits_immediate(right.number())) {
    return emit(i_type(kOpImm, kAdd, to, a, right.number()));
  }
  const Register b = evaluate(right, depth + 1);
  switch (value.kind()) {
    case Kind::kAdd: return emit(r_type(kOp, kAdd, 0, to, a, b));
    case Kind::kSub: return emit(r_type(kOp, kAdd, kAlternateFunct7, to, a, b));
    case Kind::kMul: return emit(r_type(kOp, kMul, kMulDivFunct7, to, a, b));
    case Kind::kDiv: return emit(r_type(kOp, kDiv, kMulDivFunct7, to, a, b));
    case Kind::kRem: return emit(r_type(kOp, kRem, kMulDivFunct7, to, a, b));
    default:
      emit(b_type(value.kind() == Kind::kMin ? kLt : kGe, a, b, 12));
      emit(move(to, b));
      emit(j_type(kZero, 8));
      emit(move(to, a));
  }
}

void ScalarCode::scope(const std::function<void()>& body) {
  const std::int64_t outer = variables_;
  body();
  variables_ = outer;
}

Expr ScalarCode::variable(const Expr& initial) {
  if (variables_ == kVariableRegisters + kSpillSlots)
    throw std::logic_error("too many scalar variables");
  Expr result = Expr::variable(variables_++);
  assign(result, initial);
  return result;
}

void ScalarCode::assign(const Expr& variable, const Expr& value) {
  if (is_in_register(variable)) return evaluate_into(register_of(variable), value, 0);
  emit(s_type(kDouble, kSpillBase, evaluate(value, 0), spill_offset(variable)));
}

Expr ScalarCode::let(const Expr& value) {
  return value.is_constant() || value.kind() == Kind::kVariable ? value : variable(value);
}

std::size_t ScalarCode::jump_unless(Condition condition, const Expr& a, const Expr& b) {
  // A branch reaches 4 KiB, so it skips a jump instead.
  const Register left = evaluate(a, 0);
  emit(b_type(condition, left, evaluate(b, 1), 8));
  emit(0);
  return words_.size() - 1;
}

void ScalarCode::aim(std::size_t jump, std::size_t target) {
  words_[jump] =
      j_type(kZero, 4 * (static_cast<std::int64_t>(target) - static_cast<std::int64_t>(jump)));
}

void ScalarCode::loop(const Expr& begin, const Expr& end,
                      const std::function<void(const Expr&)>& body) {
  scope([&] {
    if (begin.is_constant() && end.is(begin.number() + 1)) return body(begin);
    const Expr limit = let(end);
    const Expr index = variable(begin);
    const std::size_t top = words_.size();
    const std::size_t exit = jump_unless(kLt, index, limit);
    body(index);
    assign(index, index + 1);
    emit(0);
    aim(words_.size() - 1, top);
    aim(exit, words_.size());
  });
}

void ScalarCode::when_zero(const Expr& value, const std::function<void()>& body) {
  if (value.is_constant()) {
    if (value.is(0)) scope(body);
    return;
  }
  const std::size_t skip = jump_unless(kEq, value, 0);
  scope(body);
  aim(skip, words_.size());
}

Expr ScalarCode::load(const Expr& address) {
  const Expr result = variable(address);
  const Register value = evaluate(result, 0);
  emit(i_type(kLoad, kDouble, value, value, 0));
  if (!is_in_register(result)) emit(s_type(kDouble, kSpillBase, value, spill_offset(result)));
  return result;
}

void ScalarCode::store(std::uint64_t address, const Expr& value, std::size_t bytes) {
  const auto width = static_cast<Width>(std::countr_zero(bytes));
  const Register source = evaluate(value, 0);
  const auto offset = static_cast<std::int64_t>(address - isa::kIssuePort);
  if (fits_immediate(offset)) return emit(s_type(width, kIssueBase, source, offset));
  emit(s_type(width, evaluate(static_cast<std::int64_t>(address), 1), source, 0));
}

}  // namespace tvp
