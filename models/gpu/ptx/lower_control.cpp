#include <numeric>

#include "models/gpu/ptx/lowering.h"

namespace tvp::gpu {
namespace {

constexpr std::uint64_t kMostArgumentRows = 4096;

bool is_address_taken(const Function& function, const std::string& name) {
  return std::ranges::any_of(function.body, [&](const Statement& statement) {
    return statement.operands.size() == 2 && statement.operands[1].kind == Operand::Kind::kName &&
           statement.operands[1].name == name;
  });
}

Rows argument_rows(std::size_t count, Linkage& linkage) {
  require(count <= kMostArgumentRows, "a call may pass {} words", kMostArgumentRows);
  linkage.argument_rows = std::max<std::uint64_t>(linkage.argument_rows, count);
  Rows rows(count);
  std::iota(rows.begin(), rows.end(), kFirstArgumentRow);
  return rows;
}

}  // namespace

void Lowering::enter() {
  for (const Parameter& parameter : linkage_.kernel.parameters) {
    if (function_.is_entry)
      scopes_[0].symbols.emplace(
          parameter.variable.name,
          Symbol{Symbol::Is::kKernelParameter, &parameter.variable, {}, parameter.offset});
  }
  if (function_.is_entry) return;
  Rows own;
  for (const Variable& variable : function_.results) declare(variable);
  for (const Variable& variable : function_.parameters) {
    declare(variable);
    require(variable.numbered == 0, "a parameter has one name");
    std::ranges::copy(find(variable.name)->rows, std::back_inserter(own));
  }
  move(own, argument_rows(own.size(), linkage_));
  for (const Variable& variable : function_.parameters) {
    Symbol& symbol = *find(variable.name);
    if (symbol.is != Symbol::Is::kWords || !is_address_taken(function_, variable.name)) continue;
    symbol.is = Symbol::Is::kFrame;
    symbol.address =
        place_in_frame(4 * symbol.rows.size(), std::max<std::uint64_t>(variable.align, 16));
    for (std::size_t word = 0; word < symbol.rows.size(); ++word) {
      emit_access(Kind::kStore, {{kStackRow, literal(0)}, symbol.address + 4 * word, Space::kLocal},
                  {}, {symbol.rows[word]})
          .bytes = 4;
    }
  }
}

// Each `ret` of a device function branches here, so that its lanes meet before they return.
void Lowering::leave() {
  Rows own;
  for (const Variable& variable : function_.results) {
    require(variable.numbered == 0, "a result has one name");
    std::ranges::copy(find(variable.name)->rows, std::back_inserter(own));
  }
  move(argument_rows(own.size(), linkage_), own);
  emit(function_.is_entry ? Kind::kExit : Kind::kReturn, {}, {});
}

void Lowering::lower_branch() {
  using enum Statement::Kind;
  suffixes_.take("uni");
  const bool is_indexed = suffixes_.name() == "brx" && suffixes_.take("idx");
  const std::vector<Operand>& given = operands(is_indexed ? 2 : 1);
  const Statement& named = function_.body[label(given.back())];
  require(named.kind == (is_indexed ? kTargets : kLabel), "it cannot go to '{}'",
          given.back().name);
  Instruction& branch = emit(Kind::kBranch, {}, is_indexed ? source(given[0], Type::kU32) : Rows());
  for (const Operand& place : is_indexed ? named.operands : given) {
    branch.targets.push_back(label(place));
    require(function_.body[branch.targets.back()].kind == kLabel, "it cannot go to '{}'",
            place.name);
  }
  require(!branch.targets.empty(), "it has no target");
}

Rows Lowering::passed_rows(const Operand& list, const std::vector<Variable>* formals,
                           bool is_result) {
  require(formals == nullptr || formals->size() == list.parts.size(),
          "the function has {} {}, and the call has {}", formals == nullptr ? 0 : formals->size(),
          is_result ? "results" : "parameters", list.parts.size());
  Rows all;
  for (std::size_t i = 0; i < list.parts.size(); ++i) {
    const Operand& part = list.parts[i];
    const Variable* formal = formals == nullptr ? nullptr : &(*formals)[i];
    const Symbol* symbol = part.kind == Operand::Kind::kName ? find(part.name) : nullptr;
    const bool is_plain = symbol != nullptr && symbol->is <= Symbol::Is::kWords &&
                          part.value == 0 && !part.is_negated;
    // Any other operand takes its type from the parameter.
    require(is_plain || (!is_result && formal != nullptr), "{} must be a .param or a register",
            is_result ? "a result" : "in a call through a pointer, an argument");
    const Rows rows = is_plain ? symbol->rows : source(part, formal->type);
    const std::uint64_t bytes = formal == nullptr ? 0 : formal->bytes();
    require(bytes == 0 || rows.size() == ceil_div(bytes, 4), "{} {} must have {} bytes",
            is_result ? "result" : "argument", i + 1, bytes);
    all.insert(all.end(), rows.begin(), rows.end());
  }
  return all;
}

bool Lowering::begin_guarded_code() {
  if (!guard_) return false;
  is_guard_negated_ = !is_guard_negated_;
  emit(Kind::kBranch, {}, {}).targets = {
      static_cast<std::uint32_t>(statement_ - function_.body.data())};
  routine_.blocks.emplace_back();
  guard_.reset();
  return true;
}

// The statement's own number serves as the label after it.
void Lowering::end_guarded_code() {
  label_blocks_[static_cast<std::uint32_t>(statement_ - function_.body.data())] =
      static_cast<std::uint32_t>(routine_.blocks.size());
  routine_.blocks.emplace_back();
}

void Lowering::lower_call() {
  suffixes_.take("uni");
  std::span<const Operand> given = operands(1, 4);
  const Operand* result_list = given[0].kind == Operand::Kind::kList ? &given[0] : nullptr;
  if (result_list != nullptr) given = given.subspan(1);
  require(!given.empty(), "it names no function");
  if (given[0].name == "__assertfail") {
    emit(Kind::kTrap, {}, {}).text = "assert";
    return;
  }
  const ModuleImage& image = linkage_.image;
  const auto is_callable = [&](std::uint32_t number) {
    return image.module.functions[number].has_body && !image.module.functions[number].is_entry;
  };
  std::vector<std::uint32_t> callees;
  const Function* callee = nullptr;
  Rows pointer;
  if (const auto named = image.functions.find(given[0].name); named != image.functions.end()) {
    require(is_callable(named->second),
            "{} is not a device function of this file, and there are no libraries", given[0].name);
    callees = {named->second};
    callee = &image.module.functions[named->second];
  } else {
    pointer = source(given[0], Type::kU64);
    std::ranges::copy_if(image.pointed_to, std::back_inserter(callees), is_callable);
  }
  routine_.callees.insert(callees.begin(), callees.end());
  const Rows results =
      result_list == nullptr
          ? Rows()
          : passed_rows(*result_list, callee == nullptr ? nullptr : &callee->results, true);
  const Rows arguments = passed_rows(given.size() > 1 ? given[1] : Operand(),
                                     callee == nullptr ? nullptr : &callee->parameters, false);

  const bool is_guarded = begin_guarded_code();
  Rows passed = arguments;
  passed.insert(passed.end(), pointer.begin(), pointer.end());
  const Rows fixed = argument_rows(passed.size(), linkage_);
  move(fixed, passed);
  compute({Opcode::kAdd}, {kStackRow}, {{kStackRow}, {routine_.frame_row}}).is_folded = true;
  emit(Kind::kCall, {}, Rows(fixed.end() - std::ssize(pointer), fixed.end())).targets = callees;
  compute({Opcode::kSub}, {kStackRow}, {{kStackRow}, {routine_.frame_row}}).is_folded = true;
  move(results, argument_rows(results.size(), linkage_));
  if (is_guarded) end_guarded_code();
}

void Lowering::lower_stop() {
  suffixes_.take("uni");
  operands(0);
  if (suffixes_.name() == "ret" && !function_.is_entry) {
    emit(Kind::kBranch, {}, {}).targets = {scopes_[0].labels.at("(end)")};
    return;
  }
  emit(suffixes_.name() == "trap" ? Kind::kTrap : Kind::kExit, {}, {});
}

void Lowering::lower_barrier() {
  const Row zero = literal(0);
  if (suffixes_.take("warp")) {
    suffixes_.take("sync");
    emit(Kind::kExchange, {}, {zero, zero, zero, zero, source(operands(1)[0], Type::kB32)[0]})
        .exchange = Exchange::kSync;
    return;
  }
  require(!suffixes_.take("cluster"), "clusters are not supported");
  suffixes_.take("cta");
  const bool is_aligned = suffixes_.take("aligned") || suffixes_.name() == "bar";
  // Unless it is aligned, a warp's threads may reach the barrier through different instructions.
  const bool is_guarded = !is_aligned && config_.issue.has_thread_pcs && begin_guarded_code();
  const int form = suffixes_.need_one({"sync", "arrive", "red"});
  const bool reduces = form == 2;
  const Arrival arrival = reduces     ? suffixes_.need_one<Arrival>({"popc", "and", "or"})
                          : form == 0 ? Arrival::kSync
                                      : Arrival::kPass;
  const std::size_t least = reduces ? 3 : 1, first = reduces ? 1 : 0;
  const std::vector<Operand>& given = operands(least, least + 1);
  if (form > 0 || given.size() > least) needs(20);
  const Rows result = reduces ? target(given[0], suffixes_.need_type()) : Rows();
  require(result.size() <= 1, "its result has 32 bits");
  emit(Kind::kBarrier, result,
       {source(given[first], Type::kU32)[0],
        given.size() > least ? source(given[first + 1], Type::kU32)[0] : zero,
        reduces ? source(given.back(), Type::kPred)[0] : zero})
      .arrival = arrival;
  if (is_guarded) end_guarded_code();
}

void Lowering::lower_exchange() {
  using enum Exchange;
  const std::string_view name = suffixes_.name();
  const bool has_members = suffixes_.take("sync");
  const Type type = suffixes_.need_type();
  require(bits_of(type) == 32 || (name == "vote" && type == Type::kPred) ||
              (name == "match" && type == Type::kB64),
          "it does not take .{}", about(type).name);
  if (name == "activemask") {
    emit(Kind::kSpecial, target(operands(1)[0], type), {}).special = Special::kActiveMask;
    return;
  }
  const auto choice = [&](Exchange first, Suffixes::Names names) {
    return static_cast<Exchange>(static_cast<int>(first) + suffixes_.need_one(names));
  };
  const Exchange exchange = name == "shfl"    ? choice(kUp, {"up", "down", "bfly", "idx"})
                            : name == "vote"  ? choice(kAll, {"all", "any", "uni", "ballot"})
                            : name == "match" ? choice(kMatchAny, {"any", "all"})
                                              : kReduce;
  needs(exchange == kReduce   ? 80
        : name == "match"     ? 70
        : name == "shfl"      ? 30
        : exchange == kBallot ? 20
                              : 12);
  const std::vector<Operand>& given = operands((name == "shfl" ? 4 : 2) + (has_members ? 1 : 0));
  Rows reads = source(given[1], name == "vote" ? Type::kPred : type);
  reads.resize(4, literal(0));
  for (int i = 2; i < 4 && name == "shfl"; ++i) reads[i] = source(given[i], Type::kB32)[0];
  reads.push_back(has_members ? source(given.back(), Type::kB32)[0] : literal(0));
  const bool is_pair = given[0].kind == Operand::Kind::kPair;
  Rows writes =
      target(is_pair ? given[0].parts[0] : given[0], type == Type::kPred ? type : Type::kB32);
  if (is_pair) writes.push_back(target(given[0].parts[1], Type::kPred)[0]);
  Instruction& instruction = emit(Kind::kExchange, writes, reads);
  instruction.exchange = exchange;
  if (exchange != kReduce) return;
  using enum Opcode;
  require(!is_real(type), "it takes integers");
  instruction.operation = {std::array{kAdd, kMin, kMax, kAnd, kOr, kXor}.at(
                               suffixes_.need_one({"add", "min", "max", "and", "or", "xor"})),
                           type};
}

void Lowering::lower_fence() {
  if (suffixes_.name() == "nanosleep") {
    needs(70);
    suffixes_.take("u32");
    emit(Kind::kSleep, {}, source(operands(1)[0], Type::kU32));
    return;
  }
  operands(0);
  suffixes_.take_one({"sc", "acq_rel", "acquire", "release"});
  emit(Kind::kFence, {}, {}).acquires = suffixes_.need_one({"cta", "gl", "gpu", "sys"}) > 0;
}

}  // namespace tvp::gpu
