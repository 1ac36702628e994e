#pragma once

#include <functional>
#include <vector>

#include "compiler/ir/scalar/expr.h"
#include "models/isa/riscv.h"

namespace tvp {

// Writes position-independent RV64IM code from expressions, loops and conditions. Variables live
// in registers while there are any, and in SMEM after that.
class ScalarCode {
 public:
  using Body = std::function<void()>;
  // SMEM below this offset is the program's own.
  static constexpr std::int64_t kSpillOffset = 16;

  explicit ScalarCode(std::int64_t variable_count);

  // Variables that are declared inside `body` end with it.
  void scope(const Body& body);
  void declare(const Expr& variable);
  void assign(const Expr& variable, const Expr& value);
  void load(const Expr& variable, const Expr& address, std::size_t bytes);
  void store(std::uint64_t address, const Expr& value, std::size_t bytes = 8);

  // A plain jump reaches 1 MiB. `is_long` takes one more instruction, and reaches anywhere.
  void while_less(const Expr& a, const Expr& b, const Body& body, bool is_long);
  // `otherwise` may be null.
  void if_zero(const Expr& value, const Body& body, const Body& otherwise, bool is_long);

  const std::vector<riscv::Word>& words() const { return words_; }

 private:
  using Register = riscv::Word;
  struct Jump {
    std::size_t position;
    bool is_long;
  };

  void emit(riscv::Word word) { words_.push_back(word); }
  bool is_in_register(const Expr& value) const;
  Register register_of(const Expr& variable) const;
  std::int64_t spill_offset(const Expr& variable) const;
  void load_constant(Register to, std::int64_t value);
  // Returns the register that holds the value: a variable's, or temporary number `depth`.
  Register evaluate(const Expr& value, std::size_t depth);
  void evaluate_into(Register to, const Expr& value, std::size_t depth);
  // Each leaves room for a jump, which aim() fills in. The second is taken unless `a condition b`.
  Jump jump(bool is_long);
  Jump jump_unless(riscv::Condition condition, const Expr& a, const Expr& b, bool is_long);
  void aim(Jump from, std::size_t target);

  std::vector<riscv::Word> words_;
  std::vector<std::int64_t> slots_;  // by variable; the first slots are registers
  std::int64_t slots_in_use_ = 0;
};

}  // namespace tvp
