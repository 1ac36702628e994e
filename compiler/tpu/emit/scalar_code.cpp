#include "compiler/tpu/emit/scalar_code.h"

#include <array>
#include <bit>

#include "models/isa/address_map.h"
#include "support/input_error.h"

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
constexpr std::int64_t kSpillSlots =
    (2048 - ScalarCode::kSpillOffset) / 8;  // that an offset reaches

bool fits_immediate(std::int64_t value) { return value == sign_extend(value, 12); }

Word move(Word to, Word from) { return i_type(kOpImm, kAdd, to, from, 0); }

}  // namespace

ScalarCode::ScalarCode(std::int64_t variable_count) : slots_(variable_count) {
  load_constant(kSpillBase, isa::kSmem);
  load_constant(kIssueBase, isa::kIssuePort);
}

bool ScalarCode::is_in_register(const Expr& value) const {
  return value.is_variable() && slots_[value.number()] < kVariableRegisters;
}

ScalarCode::Register ScalarCode::register_of(const Expr& variable) const {
  return kFirstVariable + static_cast<Word>(slots_[variable.number()]);
}

std::int64_t ScalarCode::spill_offset(const Expr& variable) const {
  return kSpillOffset + 8 * (slots_[variable.number()] - kVariableRegisters);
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

void ScalarCode::scope(const Body& body) {
  const std::int64_t outer = slots_in_use_;
  body();
  slots_in_use_ = outer;
}

void ScalarCode::declare(const Expr& variable) {
  require(slots_in_use_ < kVariableRegisters + kSpillSlots,
          "loops nest too deeply for the scalar core's variables");
  slots_[variable.number()] = slots_in_use_++;
}

void ScalarCode::assign(const Expr& variable, const Expr& value) {
  if (is_in_register(variable)) return evaluate_into(register_of(variable), value, 0);
  emit(s_type(kDouble, kSpillBase, evaluate(value, 0), spill_offset(variable)));
}

ScalarCode::Jump ScalarCode::jump(bool is_long) {
  const Jump room = {words_.size(), is_long};
  words_.resize(words_.size() + (is_long ? 2 : 1));
  return room;
}

ScalarCode::Jump ScalarCode::jump_unless(Condition condition, const Expr& a, const Expr& b,
                                         bool is_long) {
  // A branch reaches only 4 KiB, so it skips a jump instead.
  const Register left = evaluate(a, 0);
  emit(b_type(condition, left, evaluate(b, 1), is_long ? 12 : 8));
  return jump(is_long);
}

void ScalarCode::aim(Jump from, std::size_t target) {
  const std::int64_t distance =
      4 * (static_cast<std::int64_t>(target) - static_cast<std::int64_t>(from.position));
  if (!from.is_long) {
    words_[from.position] = j_type(kZero, distance);
    return;
  }
  const std::int64_t low = sign_extend(distance, 12);
  words_[from.position] = u_type(kAuipc, kTemporaries[0], distance - low);
  words_[from.position + 1] = i_type(kJalr, 0, kZero, kTemporaries[0], low);
}

void ScalarCode::while_less(const Expr& a, const Expr& b, const Body& body, bool is_long) {
  const std::size_t top = words_.size();
  const Jump exit = jump_unless(kLt, a, b, is_long);
  body();
  aim(jump(is_long), top);
  aim(exit, words_.size());
}

void ScalarCode::if_zero(const Expr& value, const Body& body, const Body& otherwise, bool is_long) {
  const Jump skip = jump_unless(kEq, value, 0, is_long);
  body();
  if (!otherwise) return aim(skip, words_.size());
  const Jump done = jump(is_long);
  aim(skip, words_.size());
  otherwise();
  aim(done, words_.size());
}

void ScalarCode::load(const Expr& variable, const Expr& address, std::size_t bytes) {
  const Register target = is_in_register(variable) ? register_of(variable) : kTemporaries[0];
  emit(i_type(kLoad, std::countr_zero(bytes), target, evaluate(address, 0), 0));
  if (!is_in_register(variable)) emit(s_type(kDouble, kSpillBase, target, spill_offset(variable)));
}

void ScalarCode::store(std::uint64_t address, const Expr& value, std::size_t bytes) {
  const auto width = static_cast<Width>(std::countr_zero(bytes));
  const Register source = evaluate(value, 0);
  const auto offset = static_cast<std::int64_t>(address - isa::kIssuePort);
  if (fits_immediate(offset)) return emit(s_type(width, kIssueBase, source, offset));
  emit(s_type(width, evaluate(static_cast<std::int64_t>(address), 1), source, 0));
}

}  // namespace tvp
