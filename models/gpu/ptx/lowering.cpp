#include "models/gpu/ptx/lowering.h"

#include <ranges>

#include "models/gpu/ptx/constants.h"

namespace tvp::gpu {
namespace {

constexpr std::size_t kMostInstructions = 400'000;
constexpr std::uint64_t kLargestArgument = 4 * kKiB;

// In the order of Special.
constexpr auto kSpecialNames =
    std::to_array<std::string_view>({"%tid.x",           "%tid.y",
                                     "%tid.z",           "%ntid.x",
                                     "%ntid.y",          "%ntid.z",
                                     "%ctaid.x",         "%ctaid.y",
                                     "%ctaid.z",         "%nctaid.x",
                                     "%nctaid.y",        "%nctaid.z",
                                     "%laneid",          "%warpid",
                                     "%nwarpid",         "%smid",
                                     "%nsmid",           "%gridid",
                                     "%lanemask_eq",     "%lanemask_le",
                                     "%lanemask_lt",     "%lanemask_ge",
                                     "%lanemask_gt",     "%dynamic_smem_size",
                                     "%total_smem_size", "",
                                     "%clock",           "%clock_hi",
                                     "%clock64",         "%globaltimer",
                                     "%globaltimer_lo",  "%globaltimer_hi"});

std::size_t rows_for(Type type) { return bits_of(type) == 64 ? 2 : 1; }

void check_width(const std::string& name, Type declared, Type type, bool may_be_wider) {
  const bool is_wider = may_be_wider && bits_of(declared) > bits_of(type) && type != Type::kPred;
  require(bits_of(declared) == bits_of(type) || is_wider, "{} is a .{}, where a .{} is needed",
          name, about(declared).name, about(type).name);
}

}  // namespace

Lowering::Lowering(const Function& function, Linkage& linkage)
    : function_(function), linkage_(linkage), config_(linkage.config), scopes_{{0}} {
  routine_.blocks.emplace_back();
  routine_.frame_row = linkage.new_constant();
  carry_ = routine_.new_row(true);
}

Routine Lowering::run() {
  const std::string& file = linkage_.image.module.file;
  require(function_.body.size() <= kMostInstructions, "{}:{}: a function may have {} statements",
          file, function_.line, kMostInstructions);
  const Statement head = {Statement::Kind::kInstruction, function_.line, function_.name};
  statement_ = &head;
  try {
    find_labels();
    statement_ = &head;
    enter();
    for (std::uint32_t number = 0; number < function_.body.size(); ++number)
      lower_statement(number);
    leave();
  } catch (const InputError& error) {
    throw InputError("{}:{}: {}{}", file, statement_->line,
                     statement_->text.empty() ? "" : statement_->text + ": ", error.what());
  }
  for (Instruction& instruction : routine_.blocks | std::views::join) {
    if (instruction.kind != Kind::kBranch) continue;
    for (std::uint32_t& target : instruction.targets) target = label_blocks_.at(target);
  }
  return std::move(routine_);
}

void Lowering::find_labels() {
  using enum Statement::Kind;
  for (std::uint32_t number = 0; number < function_.body.size(); ++number) {
    statement_ = &function_.body[number];
    if (statement_->kind == kOpen) scopes_.push_back({std::exchange(scope_, scopes_.size())});
    if (statement_->kind == kClose) scope_ = scopes_[scope_].parent;
    if (statement_->kind == kLabel || statement_->kind == kTargets)
      require(scopes_[scope_].labels.emplace(statement_->text, number).second,
              "this label is defined twice");
  }
}

void Lowering::declare(const Variable& variable) {
  using enum Symbol::Is;
  Scope& scope = scopes_[scope_];
  if (variable.numbered > 0) {
    scope.numbered[variable.name] = &variable;
    return;
  }
  Symbol symbol = {kRegister, &variable};
  if (variable.space == Space::kShared) {
    symbol.is = kShared;
  } else if (variable.space == Space::kLocal) {
    symbol = {kFrame, &variable, {}, place_in_frame(variable.bytes(), variable.align)};
  } else if (variable.space == Space::kParam) {
    require(variable.bytes() <= kLargestArgument, "an argument may take {}",
            format_bytes(kLargestArgument));
    symbol.is = kWords;
    while (4 * symbol.rows.size() < variable.bytes()) symbol.rows.push_back(routine_.new_row());
  } else {
    require(variable.space == Space::kReg, "declare {} outside the function", variable.name);
    while (symbol.rows.size() < rows_for(variable.type))
      symbol.rows.push_back(routine_.new_row(variable.type == Type::kPred));
  }
  require(scope.symbols.emplace(variable.name, symbol).second, "{} is declared twice",
          variable.name);
}

std::uint64_t Lowering::place_in_frame(std::uint64_t bytes, std::uint64_t align) {
  const std::uint64_t offset = round_up(routine_.frame_bytes, align);
  routine_.frame_bytes = offset + bytes;
  if (!function_.is_entry) linkage_.frame_align = std::max(linkage_.frame_align, align);
  return offset;
}

void Lowering::lower_statement(std::uint32_t number) {
  using enum Statement::Kind;
  statement_ = &function_.body[number];
  if (statement_->kind == kOpen) scope_ = ++scopes_opened_;
  if (statement_->kind == kClose) scope_ = scopes_[scope_].parent;
  if (statement_->kind == kDeclaration) declare(function_.variables[statement_->variable]);
  if (statement_->kind == kLabel) {
    if (!routine_.blocks.back().empty()) routine_.blocks.emplace_back();
    label_blocks_[number] = static_cast<std::uint32_t>(routine_.blocks.size() - 1);
  }
  if (statement_->kind != kInstruction) return;
  if (statement_->guard) {
    guard_ = source({Operand::Kind::kName, statement_->guard->name}, Type::kPred)[0];
    is_guard_negated_ = statement_->guard->is_negated;
  }
  suffixes_ = Suffixes(statement_->text);
  lower_instruction();
  suffixes_.finish();
  guard_.reset();
  BasicBlock& block = routine_.blocks.back();
  if (block.empty() || block.back().statements > 0) emit(Kind::kNothing, {}, {});
  block.back().statements = 1;
  if (block.back().kind >= Kind::kBranch) routine_.blocks.emplace_back();
}

void Lowering::lower_instruction() {
  using L = Lowering;
  static const std::map<std::string_view, void (L::*)()> handlers = {
      {"setp", &L::lower_comparison},
      {"set", &L::lower_comparison},
      {"mov", &L::lower_move},
      {"cvt", &L::lower_conversion},
      {"ld", &L::lower_load},
      {"ldu", &L::lower_load},
      {"st", &L::lower_store},
      {"atom", &L::lower_atomic},
      {"red", &L::lower_atomic},
      {"cvta", &L::lower_cvta},
      {"isspacep", &L::lower_space_test},
      {"cp", &L::lower_async_copy},
      {"prefetch", &L::lower_hint},
      {"prefetchu", &L::lower_hint},
      {"createpolicy", &L::lower_hint},
      {"bra", &L::lower_branch},
      {"brx", &L::lower_branch},
      {"call", &L::lower_call},
      {"ret", &L::lower_stop},
      {"exit", &L::lower_stop},
      {"trap", &L::lower_stop},
      {"bar", &L::lower_barrier},
      {"barrier", &L::lower_barrier},
      {"shfl", &L::lower_exchange},
      {"vote", &L::lower_exchange},
      {"match", &L::lower_exchange},
      {"redux", &L::lower_exchange},
      {"activemask", &L::lower_exchange},
      {"membar", &L::lower_fence},
      {"fence", &L::lower_fence},
      {"nanosleep", &L::lower_fence},
      {"wmma", &L::lower_wmma},
      {"mma", &L::lower_product},
      {"ldmatrix", &L::lower_ldmatrix},
      {"stmatrix", &L::lower_ldmatrix}};
  const auto handler = handlers.find(suffixes_.name());
  if (handler != handlers.end()) return (this->*handler->second)();
  require(lower_arithmetic(), "this instruction is not supported");
}

Lowering::Symbol* Lowering::find(std::string_view name) {
  const std::string_view stem = name.substr(0, name.find_last_not_of("0123456789") + 1);
  const std::int64_t number = parse_integer(name.substr(stem.size())).value_or(-1);
  for (std::size_t at = scope_;; at = scopes_[at].parent) {
    Scope& scope = scopes_[at];
    if (const auto found = scope.symbols.find(name); found != scope.symbols.end())
      return &found->second;
    const auto range = scope.numbered.find(stem);
    if (range != scope.numbered.end() && number >= 0 &&
        std::cmp_less(number, range->second->numbered)) {
      // %r01 is another name for %r1.
      if (const std::string plain = fmt::format("{}{}", stem, number); plain != name)
        return find(plain);
      Symbol symbol = {Symbol::Is::kRegister, range->second};
      const Type type = range->second->type;
      while (symbol.rows.size() < rows_for(type))
        symbol.rows.push_back(routine_.new_row(type == Type::kPred));
      return &scope.symbols.emplace(name, symbol).first->second;
    }
    if (at == 0) break;
  }
  const auto placed = linkage_.image.variables.find(name);
  if (placed == linkage_.image.variables.end()) return nullptr;
  require(!linkage_.image.undefined.contains(name),
          "{} is .extern, and neither this file nor the job's 'variables' gives its value", name);
  const auto [variable, address] = placed->second;
  return &scopes_[0]
              .symbols
              .emplace(name, Symbol{address == 0 ? Symbol::Is::kShared : Symbol::Is::kDevice,
                                    variable,
                                    {},
                                    address})
              .first->second;
}

std::uint32_t Lowering::label(const Operand& operand) {
  for (std::size_t at = scope_;; at = scopes_[at].parent) {
    const auto found = scopes_[at].labels.find(operand.name);
    if (found != scopes_[at].labels.end()) return found->second;
    require(at != 0, "there is no label '{}'", operand.name);
  }
}

const std::vector<Operand>& Lowering::operands(std::size_t least, std::size_t most) const {
  const std::size_t count = statement_->operands.size();
  require(count >= least && count <= std::max(least, most), "it takes {}{} operands, and has {}",
          least, most > least ? fmt::format(" to {}", most) : "", count);
  return statement_->operands;
}

void Lowering::needs(std::uint64_t capability) const {
  require(config_.capability >= capability, "it needs sm_{}, and this GPU is sm_{}", capability,
          config_.capability);
}

Rows Lowering::target(const Operand& operand, Type type, bool may_be_wider) {
  require(operand.kind == Operand::Kind::kName && operand.value == 0 && !operand.is_negated,
          "its result must go to a register");
  if (operand.name == "_") return Rows(rows_for(type), kSinkRow);
  const Symbol* symbol = find(operand.name);
  require(symbol != nullptr && symbol->is == Symbol::Is::kRegister, "{} is not a declared register",
          operand.name);
  check_width(operand.name, symbol->variable->type, type, may_be_wider);
  return symbol->rows;
}

Rows Lowering::source(const Operand& operand, Type type, bool may_be_wider) {
  Rows rows;
  const auto function = linkage_.image.functions.find(operand.name);
  if (operand.kind != Operand::Kind::kName) {
    const std::uint64_t bits = literal_bits(operand, type);
    rows = {literal(bits), literal(bits >> 32)};
  } else if (const Symbol* symbol = find(operand.name); symbol == nullptr) {
    rows = function != linkage_.image.functions.end()
               ? Rows{literal(ModuleImage::function_address(function->second))}
               : special_register(operand.name).value_or(Rows());
    require(!rows.empty(), "{} is not declared, or not supported", operand.name);
    require(operand.value == 0, "only a variable's address takes an offset");
  } else if (symbol->is == Symbol::Is::kRegister) {
    require(operand.value == 0, "only a variable's address takes an offset");
    check_width(operand.name, symbol->variable->type, type, may_be_wider);
    rows = symbol->rows;
  } else {
    require(bits_of(type) >= (symbol->variable->space == Space::kGlobal ? 64 : 16),
            "the address of {} does not fit in a .{}", operand.name, about(type).name);
    rows = summed(address_of(*symbol, operand));
  }
  require(!operand.is_negated || type == Type::kPred, "only a predicate takes '!'");
  if (operand.is_negated) rows = {helper({Opcode::kNot, Type::kPred}, {rows[0]})};
  rows.resize(rows_for(type), literal(0));
  return rows;
}

Lowering::Address Lowering::address_of(const Symbol& symbol, const Operand& operand) {
  using enum Symbol::Is;
  const Variable& variable = *symbol.variable;
  const Space space = variable.space;
  require(symbol.is != kWords, "the address of {} cannot be taken", variable.name);
  const std::uint64_t offset =
      operand.value * (operand.is_element ? bits_of(variable.type) / 8 : 1);
  if (symbol.is == kShared) return {{linkage_.shared_address(variable), literal(0)}, offset, space};
  if (symbol.is == kFrame)
    return {{function_.is_entry ? literal(0) : kStackRow, literal(0)},
            symbol.address + offset,
            Space::kLocal};
  return {{literal(0), literal(space == Space::kGlobal ? symbol.address >> 32 : 0)},
          offset_in_slot(symbol.address) + offset,
          space};
}

// The base and the offset are added in all 64 bits, since the offset may be negative.
Rows Lowering::summed(const Address& address) {
  const auto& [rows, offset, space] = address;
  const auto plus = [&](Row row, std::uint64_t addend) {
    const std::optional<std::uint32_t> known = linkage_.literal_in(row);
    return addend == 0 ? row
           : known     ? literal(*known + addend)
                       : helper({Opcode::kAdd, Type::kU32}, {row, literal(addend)});
  };
  const std::uint64_t low = offset & UINT32_MAX;
  // A base without a high word is the place of a variable in a window, far below 2^31.
  const bool cannot_carry = low == 0 || linkage_.literal_in(rows[0]) == 0U ||
                            (linkage_.literal_in(rows[1]) == 0U && low <= INT32_MAX);
  if (cannot_carry) return {plus(rows[0], low), plus(rows[1], offset >> 32)};
  Rows sum = {routine_.new_row(), routine_.new_row()};
  const std::optional<Row> guard = std::exchange(guard_, std::nullopt);
  compute({Opcode::kAdd, Type::kU64}, sum, {rows, {literal(offset), literal(offset >> 32)}})
      .is_folded = true;
  guard_ = guard;
  return sum;
}

std::optional<Rows> Lowering::special_register(std::string_view name) {
  // Cooperative groups find their scratch memories through these.
  if (name == "%envreg1" || name == "%envreg2")
    return Rows{literal(name == "%envreg1" ? slot_address(kGridWorkspaceSlot) >> 32 : 0)};
  if (name == "%reserved_smem_offset_1") {
    static const Variable scratch = {"(reserved)", 0, Space::kShared, Type::kB64, 16, 64};
    return Rows{linkage_.shared_address(scratch)};
  }
  const auto found = std::ranges::find(kSpecialNames, name);
  if (found == kSpecialNames.end()) return std::nullopt;
  const auto special = static_cast<Special>(found - kSpecialNames.begin());
  Rows rows = {routine_.new_row()};
  if (special == Special::kClock64 || special == Special::kTimer)
    rows.push_back(routine_.new_row());
  const std::optional<Row> guard = std::exchange(guard_, std::nullopt);
  emit(Kind::kSpecial, rows, {}).special = special;
  guard_ = guard;
  return rows;
}

Instruction& Lowering::emit(Kind kind, Rows writes, Rows reads) {
  Instruction& instruction = routine_.blocks.back().emplace_back();
  instruction.kind = kind;
  instruction.writes = std::move(writes);
  instruction.reads = std::move(reads);
  instruction.line = statement_->line;
  instruction.text = statement_->text;
  if (guard_) instruction.reads.push_back(*guard_);
  instruction.is_guarded = guard_.has_value();
  instruction.is_guard_negated = guard_ && is_guard_negated_;
  return instruction;
}

Instruction& Lowering::compute(const Operation& operation, Rows writes,
                               const std::vector<Rows>& sources) {
  Rows reads;
  std::uint8_t wide = 0;
  for (std::size_t i = 0; i < sources.size(); ++i) {
    reads.insert(reads.end(), sources[i].begin(), sources[i].end());
    wide |= (sources[i].size() - 1) << i;
  }
  Instruction& instruction = emit(Kind::kLanes, std::move(writes), std::move(reads));
  instruction.operation = operation;
  instruction.operation.wide_sources = wide;
  return instruction;
}

Row Lowering::helper(const Operation& operation, const Rows& sources, bool is_folded) {
  const Row row = routine_.new_row(operation.type == Type::kPred);
  const std::optional<Row> guard = std::exchange(guard_, std::nullopt);
  Instruction& instruction = emit(Kind::kLanes, {row}, sources);
  instruction.operation = operation;
  instruction.is_folded = is_folded;
  guard_ = guard;
  return row;
}

void Lowering::move(const Rows& to, const Rows& from, bool is_folded) {
  for (std::size_t i = 0; i < to.size(); ++i)
    compute({}, {to[i]}, {{i < from.size() ? from[i] : literal(0)}}).is_folded = is_folded;
}

Routine lower(const Function& function, Linkage& linkage) {
  return Lowering(function, linkage).run();
}

}  // namespace tvp::gpu
