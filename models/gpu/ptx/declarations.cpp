#include "models/gpu/ptx/declarations.h"

#include <algorithm>
#include <bit>
#include <span>

#include "models/gpu/ptx/constants.h"
#include "support/arithmetic.h"
#include "support/input_error.h"

namespace tvp::gpu {
namespace {

constexpr std::uint64_t kMostElements = std::uint64_t{1} << 33;

std::optional<Space> space_named(std::string_view directive) {
  for (std::size_t i = 1; i < kSpaceNames.size(); ++i) {
    if (directive.starts_with('.') && directive.substr(1) == kSpaceNames[i])
      return static_cast<Space>(i);
  }
  return std::nullopt;
}

void parse_attribute(Lexer& lexer, Variable& variable) {
  lexer.expect("(");
  require(lexer.peek() == ".managed", "the attribute {} is not supported", lexer.peek());
  require(variable.space == Space::kGlobal, "only a .global variable can be .managed");
  lexer.take();
  lexer.expect(")");
  variable.is_managed = true;
}

// All but the name and what follows it.
Variable parse_head(Lexer& lexer) {
  Variable variable = {.name = "", .line = lexer.line()};
  const std::optional<Space> space = space_named(lexer.peek());
  if (!space) lexer.refuse("a state space");
  variable.space = *space;
  lexer.take();
  bool has_type = false, is_pointer = false;
  while (lexer.peek().starts_with('.')) {
    const std::string_view word = lexer.take();
    if (word == ".align") {
      const std::uint64_t align = lexer.count();
      require(std::has_single_bit(align) && align <= 65536, ".align takes a power of two");
      if (!is_pointer) variable.align = align;
    } else if (word == ".ptr" || (is_pointer && space_named(word))) {
      is_pointer = true;
    } else if (word == ".attribute") {
      parse_attribute(lexer, variable);
    } else if ((word == ".v2" || word == ".v4") && variable.space != Space::kReg) {
      variable.elements = word[2] - '0';
      variable.is_array = true;
    } else {
      const std::optional<Type> type = type_named(word.substr(1));
      require(type && (bits_of(*type) >= 8 || (type == Type::kPred && space == Space::kReg)),
              "a variable of {} is not supported", word);
      variable.type = *type;
      has_type = true;
    }
  }
  if (!has_type) lexer.refuse("a type");
  variable.align = std::max(variable.align, variable.bytes());
  return variable;
}

// A constant, `name + offset` or `generic(name) + offset`.
InitialValue parse_unmasked_value(Lexer& lexer) {
  if (is_at_constant(lexer)) return {parse_constant(lexer)};
  InitialValue initial = {{Operand::Kind::kName, lexer.name()}};
  if (initial.value.name == "generic" && lexer.accept("(")) {
    initial.value.name = lexer.name();
    initial.is_generic = true;
    lexer.expect(")");
  }
  initial.value.value = parse_offset(lexer);
  return initial;
}

// The same, or one of its bytes, as in `0xFF00(generic(name))`.
InitialValue parse_initial_value(Lexer& lexer) {
  InitialValue first = parse_unmasked_value(lexer);
  if (first.value.kind != Operand::Kind::kInteger || !lexer.accept("(")) return first;
  const std::uint64_t mask = first.value.value;
  const int shift = std::countr_zero(mask);
  require(mask != 0 && shift % 8 == 0 && mask >> shift == 0xFF,
          "a mask is 0xFF, 0xFF00 or another whole byte, and not {:#x}", mask);
  InitialValue initial = parse_unmasked_value(lexer);
  initial.byte = static_cast<std::uint8_t>(shift / 8);
  lexer.expect(")");
  return initial;
}

// Reads the values of the elements from `first` on, and gives the element after them. As in C, a
// row in braces may be short, and rows need no braces. `rows` has the elements in a row at each
// depth of braces.
std::uint64_t parse_initial_list(Lexer& lexer, Variable& variable,
                                 std::span<const std::uint64_t> rows, std::uint64_t first) {
  if (lexer.accept("}")) return first;
  std::uint64_t next = first;
  do {
    if (lexer.accept("{")) {
      require(!rows.empty() && next % rows[0] == 0,
              "the braces in the values of {} do not match its dimensions", variable.name);
      const std::uint64_t given = parse_initial_list(lexer, variable, rows.subspan(1), next) - next;
      require(given <= rows[0], "a row of {} has {} elements, and {} values", variable.name,
              rows[0], given);
      next += rows[0];
    } else {
      variable.initial.push_back(parse_initial_value(lexer));
      variable.initial.back().element = next++;
    }
    require(next <= kMostElements, "{} is too large", variable.name);
  } while (lexer.accept(","));
  lexer.expect("}");
  return next;
}

// `sizes` are its dimensions, of which the first is 0 if the values decide it.
void parse_initialiser(Lexer& lexer, Variable& variable, const std::vector<std::uint64_t>& sizes) {
  require(variable.space == Space::kGlobal || variable.space == Space::kConst,
          "only .global and .const variables have initial values");
  std::vector<std::uint64_t> rows(sizes.empty() ? 0 : sizes.size() - 1);
  for (std::size_t i = rows.size(), row = 1; i-- > 0;) rows[i] = row *= sizes[i + 1];
  std::uint64_t given = 1;
  if (lexer.accept("{")) {
    given = parse_initial_list(lexer, variable, rows, 0);
  } else {
    variable.initial = {parse_initial_value(lexer)};
  }
  if (variable.elements == 0) variable.elements = round_up(given, rows.empty() ? 1 : rows[0]);
  require(given <= variable.elements, "{} has {} elements, and {} values", variable.name,
          variable.elements, given);
}

// The name and what follows it.
Variable parse_named(Lexer& lexer, Variable variable) {
  variable.name = lexer.name();
  if (lexer.accept("<")) {
    require(variable.space == Space::kReg, "names with <n> are supported only for registers");
    variable.numbered = lexer.count();
    lexer.expect(">");
  }
  const std::uint64_t vector_length = variable.elements;
  std::vector<std::uint64_t> sizes;
  while (variable.space != Space::kReg && lexer.accept("[")) {
    const std::uint64_t size = lexer.peek() == "]" ? 0 : parse_whole_constant(lexer, "a size");
    require(size > 0 || sizes.empty(), "only the first size of {} may be left out", variable.name);
    require(size == 0 || variable.elements <= kMostElements / size, "{} is too large",
            variable.name);
    require(std::ssize(sizes) < kDeepestNesting, "an array may have {} dimensions",
            kDeepestNesting);
    variable.elements *= std::max<std::uint64_t>(size, 1);
    variable.is_array = true;
    sizes.push_back(size);
    lexer.expect("]");
  }
  if (vector_length > 1) sizes.push_back(vector_length);
  if (!sizes.empty() && sizes[0] == 0) variable.elements = 0;
  if (lexer.accept("=")) parse_initialiser(lexer, variable, sizes);
  return variable;
}

}  // namespace

bool is_at_declaration(const Lexer& lexer) { return space_named(lexer.peek()).has_value(); }

std::vector<Variable> parse_declaration(Lexer& lexer) {
  const Variable head = parse_head(lexer);
  std::vector<Variable> variables;
  do variables.push_back(parse_named(lexer, head));
  while (lexer.accept(","));
  lexer.expect(";");
  return variables;
}

std::vector<Variable> parse_parameters(Lexer& lexer) {
  std::vector<Variable> list;
  if (!lexer.accept("(") || lexer.accept(")")) return list;
  do {
    list.push_back(parse_named(lexer, parse_head(lexer)));
    require(list.back().space == Space::kParam || list.back().space == Space::kReg,
            "a parameter is a .param or a .reg");
  } while (lexer.accept(","));
  lexer.expect(")");
  return list;
}

}  // namespace tvp::gpu
