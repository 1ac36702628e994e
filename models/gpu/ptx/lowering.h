#pragma once

#include "models/gpu/ptx/routine.h"
#include "models/gpu/ptx/suffixes.h"

namespace tvp::gpu {

using Rows = std::vector<Row>;

// Turns one function's statements into instructions on virtual rows. Throws InputError.
class Lowering {
 public:
  Lowering(const Function& function, Linkage& linkage);
  Routine run();

 private:
  struct Symbol {
    enum class Is : std::uint8_t { kRegister, kWords, kFrame, kKernelParameter, kShared, kDevice };

    Is is;
    const Variable* variable;
    Rows rows = {};  // of a register, or of the words of an argument or a result
    std::uint64_t address = 0;
  };

  struct Scope {
    std::size_t parent;
    std::map<std::string, Symbol, std::less<>> symbols = {};
    std::map<std::string, const Variable*, std::less<>> numbered = {};
    std::map<std::string, std::uint32_t, std::less<>> labels = {};  // their statements' numbers
  };

  struct Address {
    Rows rows;
    std::uint64_t offset;
    Space space;
  };

  // lowering.cpp
  void find_labels();
  void declare(const Variable& variable);
  std::uint64_t place_in_frame(std::uint64_t bytes, std::uint64_t align);
  void lower_statement(std::uint32_t number);
  void lower_instruction();
  Symbol* find(std::string_view name);
  std::uint32_t label(const Operand& operand);
  const std::vector<Operand>& operands(std::size_t least, std::size_t most = 0) const;
  void needs(std::uint64_t capability) const;
  Row literal(std::uint64_t value) { return linkage_.literal(static_cast<std::uint32_t>(value)); }
  // With `may_be_wider`, as for a load's result, all of the register's rows.
  Rows target(const Operand& operand, Type type, bool may_be_wider = false);
  Rows source(const Operand& operand, Type type, bool may_be_wider = false);
  // Of the variable that `operand` names, with its offset or index.
  Address address_of(const Symbol& symbol, const Operand& operand);
  Rows summed(const Address& address);
  std::optional<Rows> special_register(std::string_view name);
  Instruction& emit(Kind kind, Rows writes, Rows reads);
  Instruction& compute(const Operation& operation, Rows writes, const std::vector<Rows>& sources);
  // Into a new row, in all lanes.
  Row helper(const Operation& operation, const Rows& sources, bool is_folded = true);
  void move(const Rows& to, const Rows& from, bool is_folded = false);

  // lower_arithmetic.cpp
  bool lower_arithmetic();
  void lower_with_carry(Operation operation, const Rows& result, std::vector<Rows> sources,
                        bool takes_carry, bool gives_carry);
  void read_real_suffixes(Operation& operation);
  void check_type(Type type) const;
  bool take_flushing(bool is_fp32);
  void lower_comparison();
  void lower_move();
  void lower_conversion();

  // lower_memory.cpp
  Space take_space();
  void take_ordering(Instruction& instruction);
  Address address_in(const Operand& operand, Space space);
  Instruction& emit_access(Kind kind, const Address& address, Rows writes, const Rows& more);
  Rows argument_words(const Operand& operand, Space space, std::uint64_t bytes,
                      std::uint64_t& first_byte);
  void unpack(const std::vector<Operand>& elements, Type type, const Rows& words,
              std::uint64_t first_byte);
  void lower_load();
  void lower_store();
  void lower_atomic();
  void lower_cvta();
  void lower_space_test();
  void lower_async_copy();
  void lower_hint();

  // lower_control.cpp
  void enter();
  void leave();
  // `formals` are the callee's parameters or results; null in a call through a pointer.
  Rows passed_rows(const Operand& list, const std::vector<Variable>* formals, bool is_result);
  // Lanes that fail the statement's guard branch past the code from here to the end.
  bool begin_guarded_code();
  void end_guarded_code();
  void lower_branch();
  void lower_call();
  void lower_stop();
  void lower_barrier();
  void lower_exchange();
  void lower_fence();

  // lower_matrix.cpp
  MatrixForm take_form();
  void check_form(const MatrixForm& form, Type input) const;
  Rows fragment_rows(const Operand& operand, int count, Type type, bool is_target);
  void lower_wmma();
  void lower_product();
  void lower_ldmatrix();

  const Function& function_;
  Linkage& linkage_;
  const GpuConfig& config_;
  Routine routine_;
  std::vector<Scope> scopes_;
  std::size_t scope_ = 0, scopes_opened_ = 0;
  std::map<std::uint32_t, std::uint32_t> label_blocks_;  // by statement
  const Statement* statement_ = nullptr;
  Suffixes suffixes_;
  std::optional<Row> guard_;
  bool is_guard_negated_ = false;
  Row carry_ = 0;
};

}  // namespace tvp::gpu
