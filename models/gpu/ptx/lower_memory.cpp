#include "models/gpu/ptx/constants.h"
#include "models/gpu/ptx/lowering.h"

namespace tvp::gpu {
namespace {

constexpr std::uint64_t kWidestAccess = 16;

// The generic address of a space's first byte.
std::uint64_t window_of(Space space) {
  constexpr std::array<std::uint64_t, 6> kWindows = {0,          0,          kSharedSlot,
                                                     kLocalSlot, kConstSlot, kParamSlot};
  return slot_address(kWindows.at(static_cast<std::size_t>(space)));
}

// They change where a line is kept, and for how long, but no value.
bool drop_cache_hints(Suffixes& suffixes) {
  const bool has_policy = suffixes.take("L2::cache_hint");
  const auto is_hint = [](std::string_view suffix) {
    return suffix.starts_with("L1::") || suffix.starts_with("L2::");
  };
  while (!suffixes.take_if(is_hint).empty()) continue;
  return has_policy;
}

// A vector's elements, or the one operand.
std::vector<Operand> elements_of(const Operand& operand, Suffixes& suffixes, Type type) {
  const std::size_t count = 1 << (suffixes.take_one({"v2", "v4"}).value_or(-1) + 1);
  const std::vector<Operand> elements =
      operand.kind == Operand::Kind::kVector ? operand.parts : std::vector{operand};
  require(elements.size() == count, "it moves {} elements, and names {}", count, elements.size());
  require(bits_of(type) >= 8 && count * bits_of(type) <= 8 * kWidestAccess,
          "it moves 1 to {} bytes", kWidestAccess);
  return elements;
}

}  // namespace

// In a device function, a plain .param is one of its own, which lives in its frame once its address
// is taken.
Space Lowering::take_space() {
  if (suffixes_.take("shared::cta")) return Space::kShared;
  if (suffixes_.take("param::entry")) return Space::kParam;
  if (suffixes_.take_one({"param", "param::func"})) {
    const bool may_be_own = suffixes_.name() == "ld" || suffixes_.name() == "st";
    return may_be_own && !function_.is_entry ? Space::kLocal : Space::kParam;
  }
  return static_cast<Space>(
      suffixes_.take_one({"global", "shared", "local", "const"}).value_or(-1) + 1);
}

void Lowering::take_ordering(Instruction& instruction) {
  const std::optional<int> order =
      suffixes_.take_one({"weak", "volatile", "relaxed", "release", "acquire", "acq_rel"});
  suffixes_.take_one({"cta", "gpu", "sys"});
  if (order > 1) needs(70);
  if (order > 0) instruction.caching = Caching::kOrdered;
  instruction.acquires = order >= 4;
}

Lowering::Address Lowering::address_in(const Operand& operand, Space space) {
  require(operand.kind == Operand::Kind::kAddress || operand.is_element,
          "it needs an address in brackets");
  if (operand.name.empty()) return {{literal(0), literal(0)}, operand.value, space};
  const Symbol* symbol = find(operand.name);
  require(symbol != nullptr, "{} is not declared", operand.name);
  if (symbol->is == Symbol::Is::kRegister) {
    const bool is_short = space != Space::kGeneric && space != Space::kGlobal;
    require(bits_of(symbol->variable->type) >= (is_short ? 32 : 64),
            "{} is too narrow for this address", operand.name);
    require(!operand.is_element, "{} is not an array", operand.name);
    return {{symbol->rows[0], is_short ? literal(0) : symbol->rows[1]}, operand.value, space};
  }
  require(space == Space::kGeneric || space == symbol->variable->space ||
              (space == Space::kLocal && symbol->is == Symbol::Is::kFrame),
          "{} is in .{} memory", operand.name,
          kSpaceNames.at(static_cast<std::size_t>(symbol->variable->space)));
  return address_of(*symbol, operand);
}

Instruction& Lowering::emit_access(Kind kind, const Address& address, Rows writes,
                                   const Rows& more) {
  require(kind == Kind::kLoad || kind == Kind::kMatrixLoad || address.space < Space::kConst,
          "that memory cannot be written");
  Rows reads = address.rows;
  reads.insert(reads.end(), more.begin(), more.end());
  Instruction& instruction = emit(kind, std::move(writes), std::move(reads));
  instruction.space = address.space;
  instruction.offset = address.offset;
  return instruction;
}

// The rows that hold these bytes of a parameter; none if it is in memory.
Rows Lowering::argument_words(const Operand& operand, Space space, std::uint64_t bytes,
                              std::uint64_t& first_byte) {
  const Symbol* symbol = operand.kind == Operand::Kind::kAddress ? find(operand.name) : nullptr;
  if (symbol == nullptr ||
      (symbol->is != Symbol::Is::kWords && symbol->is != Symbol::Is::kKernelParameter))
    return {};
  require(space != Space::kGlobal && space != Space::kShared && space != Space::kConst,
          "{} is in .param memory", operand.name);
  require(fits(operand.value, bytes, round_up(symbol->variable->bytes(), 4)),
          "it reaches past the {} bytes of {}", symbol->variable->bytes(), operand.name);
  const std::uint64_t start = symbol->address + operand.value;
  require(start % std::min<std::uint64_t>(bytes, 4) == 0, "it is misaligned in {}", operand.name);
  first_byte = start % 4;
  Rows rows;
  for (std::uint64_t word = start / 4; 4 * word < start + bytes; ++word)
    rows.push_back(symbol->is == Symbol::Is::kWords ? symbol->rows[word]
                                                    : linkage_.parameter_word(4 * word));
  return rows;
}

void Lowering::unpack(const std::vector<Operand>& elements, Type type, const Rows& words,
                      std::uint64_t first_byte) {
  const std::uint64_t bits = bits_of(type);
  for (std::size_t i = 0; i < elements.size(); ++i) {
    const Rows result = target(elements[i], type, true);
    const std::uint64_t position = 8 * first_byte + i * bits;
    Rows value(words.begin() + static_cast<std::ptrdiff_t>(position / 32),
               words.begin() + static_cast<std::ptrdiff_t>(ceil_div(position + bits, 32)));
    if (bits < 32 && is_signed(type)) {
      value = {helper({Opcode::kShl}, {value[0], literal(32 - bits - position % 32)})};
      value = {helper({Opcode::kShr, Type::kS32}, {value[0], literal(32 - bits)})};
    } else if (bits < 32) {
      if (position % 32 > 0) value = {helper({Opcode::kShr}, {value[0], literal(position % 32)})};
      if (position % 32 + bits < 32)
        value = {helper({Opcode::kAnd}, {value[0], literal(bit(bits) - 1)})};
    }
    if (is_signed(type) && result.size() > value.size())
      value.push_back(helper({Opcode::kShr, Type::kS32}, {value[0], literal(31)}));
    move(result, value, true);
  }
}

void Lowering::lower_load() {
  const Type type = suffixes_.need_type();
  const Space space = take_space();
  Instruction form;
  take_ordering(form);
  if (suffixes_.take("nc") || suffixes_.name() == "ldu") form.caching = Caching::kReadOnly;
  if (suffixes_.take_one({"ca", "cs", "lu", "cg", "cv"}) > 2) form.caching = Caching::kPastL1;
  const std::vector<Operand>& given = operands(drop_cache_hints(suffixes_) ? 3 : 2);
  const std::vector<Operand> elements = elements_of(given[0], suffixes_, type);
  const std::uint64_t bytes = elements.size() * bits_of(type) / 8;
  std::uint64_t first_byte = 0;
  if (const Rows words = argument_words(given[1], space, bytes, first_byte); !words.empty())
    return unpack(elements, type, words, first_byte);

  Rows words;
  for (const Operand& element : elements)
    std::ranges::copy(target(element, type, true), std::back_inserter(words));
  const bool is_direct = words.size() == ceil_div(bytes, 4);
  if (!is_direct) words.resize(ceil_div(bytes, 4));
  for (Row& row : words) row = is_direct ? row : routine_.new_row();
  Instruction& load = emit_access(Kind::kLoad, address_in(given[1], space), words, {});
  load.bytes = static_cast<std::uint8_t>(bytes);
  load.operation.type = is_direct ? type : Type::kB32;
  load.caching = form.caching;
  load.acquires = form.acquires;
  if (!is_direct) unpack(elements, type, words, 0);
}

void Lowering::lower_store() {
  const Type type = suffixes_.need_type();
  const Space space = take_space();
  Instruction form;
  take_ordering(form);
  suffixes_.take_one({"wb", "cg", "cs", "wt"});
  const std::vector<Operand>& given = operands(drop_cache_hints(suffixes_) ? 3 : 2);
  const std::vector<Operand> elements = elements_of(given[1], suffixes_, type);
  const std::uint64_t bits = bits_of(type), bytes = elements.size() * bits / 8;
  std::uint64_t first_byte = 0;
  const Rows argument = argument_words(given[0], space, bytes, first_byte);
  require(argument.empty() || !is_constant(argument[0]), "a kernel's parameter cannot be written");

  Rows words;
  if (!argument.empty() && bytes < 4) words = argument;
  for (std::size_t i = 0; i < elements.size(); ++i) {
    const Rows rows = source(elements[i], type, true);
    const std::uint64_t position = 8 * first_byte + i * bits;
    if (position / 32 == words.size()) {
      words.insert(words.end(), rows.begin(), rows.end());
    } else {
      words.back() =
          helper({Opcode::kBfi}, {rows[0], words.back(), literal(position % 32), literal(bits)},
                 !argument.empty());
    }
  }
  if (!argument.empty()) return move(argument, words);
  Instruction& store = emit_access(Kind::kStore, address_in(given[0], space), {}, words);
  store.bytes = static_cast<std::uint8_t>(bytes);
  store.caching = form.caching;
}

void Lowering::lower_atomic() {
  using enum Opcode;
  require(!suffixes_.take_one({"v2", "v4", "v8"}), "atomics on vectors are not supported");
  const bool has_result = suffixes_.name() == "atom";
  const Type type = suffixes_.need_type();
  const Space space = take_space();
  Instruction form;
  take_ordering(form);
  const bool keeps_subnormals = suffixes_.take("noftz");
  const Opcode opcode = std::array{kAdd, kMin, kMax, kInc, kDec, kAnd, kOr, kXor, kExch, kCas}.at(
      suffixes_.need_one({"add", "min", "max", "inc", "dec", "and", "or", "xor", "exch", "cas"}));
  require(bits_of(type) >= 16 && bits_of(element_of(type)) >= 16 && type != Type::kTf32 &&
              (!is_real(type) || opcode == kAdd) && space != Space::kLocal,
          "it does not take that type or space");
  needs(element_of(type) == Type::kBf16                  ? 90
        : bits_of(type) == 16                            ? 70
        : type == Type::kF64 || type == Type::kF16x2     ? 60
        : type == Type::kF32                             ? 20
        : bits_of(type) == 64 || space == Space::kShared ? 12
                                                         : 11);
  const std::size_t first = has_result ? 1 : 0, values = opcode == kCas ? 2 : 1;
  const std::vector<Operand>& given =
      operands(first + 1 + values + (drop_cache_hints(suffixes_) ? 1 : 0));
  Rows sources;
  for (std::size_t i = 1; i <= values; ++i)
    std::ranges::copy(source(given[first + i], type), std::back_inserter(sources));
  Instruction& atomic = emit_access(Kind::kAtomic, address_in(given[first], space),
                                    has_result ? target(given[0], type) : Rows(), sources);
  // Only the L2's adder flushes, and a generic address shows its memory when the atomic runs.
  atomic.operation = {
      .opcode = opcode, .type = type, .flushes = type == Type::kF32 && !keeps_subnormals};
  atomic.bytes = static_cast<std::uint8_t>(bits_of(type) / 8);
  atomic.caching = Caching::kOrdered;
  atomic.acquires = form.acquires || opcode == kExch || opcode == kCas;
}

void Lowering::lower_cvta() {
  const bool leaves_generic = suffixes_.take("to");
  Space space = take_space();
  require(space != Space::kGeneric, "it needs a state space");
  const std::vector<Operand>& given = operands(2);
  require(bits_of(suffixes_.need_type()) == 64, "addresses have 64 bits");
  const Symbol* symbol = find(given[1].name);
  if (symbol != nullptr && symbol->is != Symbol::Is::kRegister) {
    require(!leaves_generic, "it takes a generic address in a register");
    Operand variable = given[1];
    variable.kind = Operand::Kind::kAddress;
    space = address_in(variable, space).space;
  }
  const std::uint64_t shift = leaves_generic ? -window_of(space) : window_of(space);
  move(target(given[0], Type::kU64), summed({source(given[1], Type::kU64), shift, space}), true);
}

// Whatever lies in none of the shared, local and constant windows is global: the parameters too.
void Lowering::lower_space_test() {
  static_assert(kLocalSlot == kSharedSlot + 1 && kConstSlot == kSharedSlot + 2);
  const Space space = take_space();
  require(space != Space::kGeneric, "it needs a state space");
  const std::vector<Operand>& given = operands(2);
  const bool is_global = space == Space::kGlobal;
  const std::uint64_t start = window_of(is_global ? Space::kShared : space);
  const Row high_offset = summed({source(given[1], Type::kU64), -start, space})[1];
  compute({.opcode = Opcode::kSetp,
           .type = Type::kU32,
           .compare = is_global ? Compare::kGe : Compare::kLt},
          target(given[0], Type::kPred),
          {{high_offset}, {literal(slot_address(is_global ? 3 : 1) >> 32)}});
}

void Lowering::lower_async_copy() {
  require(suffixes_.take("async") && !suffixes_.take_one({"bulk", "mbarrier"}),
          "this instruction is not supported");
  needs(80);
  if (const std::optional<int> step =
          suffixes_.take_one({"commit_group", "wait_all", "wait_group"})) {
    const std::vector<Operand>& given = operands(step == 2 ? 1 : 0);
    if (step < 2) emit(Kind::kAsyncCommit, {}, {});
    if (step > 0)
      emit(Kind::kAsyncWait, {}, {}).offset = step == 2 ? literal_bits(given[0], Type::kU32) : 0;
    return;
  }
  const bool passes_l1 = suffixes_.need_one({"ca", "cg"}) == 1;
  require(take_space() == Space::kShared && take_space() == Space::kGlobal,
          "it copies from .global to .shared");
  const std::size_t least = drop_cache_hints(suffixes_) ? 4 : 3;
  const std::vector<Operand>& given = operands(least, least + 1);
  const std::uint64_t bytes = literal_bits(given[2], Type::kU32);
  require(bytes == 4 || bytes == 8 || bytes == 16, "it copies 4, 8 or 16 bytes");
  Row count = literal(bytes);
  if (given.size() > least) {
    const Symbol* symbol = find(given[3].name);
    count = symbol != nullptr && symbol->variable->type == Type::kPred
                ? helper({Opcode::kSelp}, {literal(0), count, source(given[3], Type::kPred)[0]})
                : source(given[3], Type::kU32)[0];
  }
  const Rows more = {summed(address_in(given[0], Space::kShared))[0], count};
  Instruction& copy = emit_access(Kind::kAsyncCopy, address_in(given[1], Space::kGlobal), {}, more);
  copy.bytes = static_cast<std::uint8_t>(bytes);
  copy.caching = passes_l1 ? Caching::kPastL1 : Caching::kUsual;
}

void Lowering::lower_hint() {
  if (suffixes_.name() == "createpolicy") {
    while (!suffixes_.take_if([](std::string_view) { return true; }).empty()) continue;
    return move(target(operands(1, 4)[0], Type::kB64), {});
  }
  drop_cache_hints(suffixes_);
  suffixes_.take_one({"L1", "L2"});
  address_in(operands(1)[0], take_space());
}

}  // namespace tvp::gpu
