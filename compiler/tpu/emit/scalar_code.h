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
  ScalarCode();

  // Variables made inside `body` end with it.
  void scope(const std::function<void()>& body);
  Expr variable(const Expr& initial);
  void assign(const Expr& variable, const Expr& value);
  // `value`, worked out once.
  Expr let(const Expr& value);

  // Runs `body` for each index in [begin, end).
  void loop(const Expr& begin, const Expr& end, const std::function<void(const Expr&)>& body);
  void when_zero(const Expr& value, const std::function<void()>& body);

  Expr load(const Expr& address);
  void store(std::uint64_t address, const Expr& value, std::size_t bytes = 8);

  const std::vector<riscv::Word>& words() const { return words_; }

 private:
  using Register = riscv::Word;

  void emit(riscv::Word word) { words_.push_back(word); }
  void load_constant(Register to, std::int64_t value);
  // Returns the register that holds the value: a variable's, or temporary number `depth`.
  Register evaluate(const Expr& value, std::size_t depth);
  void evaluate_into(Register to, const Expr& value, std::size_t depth);
  // Emits a jump that is taken unless `a condition b`, and returns where to patch its target.
  std::size_t jump_unless(riscv::Condition condition, const Expr& a, const Expr& b);
  void aim(std::size_t jump, std::size_t target);

  std::vector<riscv::Word> words_;
  std::int64_t variables_ = 0;
};

}  // namespace tvp
