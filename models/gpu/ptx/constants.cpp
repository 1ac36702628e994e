#include "models/gpu/ptx/constants.h"

#include <algorithm>
#include <bit>
#include <map>

#include "support/input_error.h"

// The rules are those of the PTX ISA, section 4.5. They are C's on 64 bits, except that `~` and `%`
// read their operands as unsigned, and that integers and reals do not mix.
namespace tvp::gpu {
namespace {

// How tightly a binary operator binds; 0 for any other token.
int precedence_of(std::string_view token) {
  static const std::map<std::string_view, int> table = {
      {"||", 1}, {"&&", 2}, {"|", 3}, {"^", 4},  {"&", 5},  {"==", 6},
      {"!=", 6}, {"<", 7},  {">", 7}, {"<=", 7}, {">=", 7}, {"<<", 8},
      {">>", 8}, {"+", 9},  {"-", 9}, {"*", 10}, {"/", 10}, {"%", 10}};
  const auto found = table.find(token);
  return found == table.end() ? 0 : found->second;
}

Operand whole_constant(std::uint64_t value, bool is_unsigned = false) {
  return {.value = value, .is_unsigned = is_unsigned};
}

std::uint64_t whole_operand(const Operand& number, std::string_view symbol) {
  require(number.kind == Operand::Kind::kInteger, "'{}' takes whole numbers", symbol);
  return number.value;
}

// Nothing if the operator is no comparison.
template <class T>
std::optional<Operand> compared(std::string_view symbol, T a, T b) {
  if (symbol == "==") return whole_constant(a == b);
  if (symbol == "!=") return whole_constant(a != b);
  if (symbol == "<") return whole_constant(a < b);
  if (symbol == ">") return whole_constant(a > b);
  if (symbol == "<=") return whole_constant(a <= b);
  if (symbol == ">=") return whole_constant(a >= b);
  return std::nullopt;
}

Operand applied_to_reals(std::string_view symbol, const Operand& left, const Operand& right) {
  require(!left.is_single && !right.is_single, "a 0f constant cannot be part of an expression");
  const auto a = std::bit_cast<double>(left.value), b = std::bit_cast<double>(right.value);
  if (const std::optional<Operand> truth = compared(symbol, a, b)) return *truth;
  require(symbol == "+" || symbol == "-" || symbol == "*" || symbol == "/",
          "'{}' takes whole numbers", symbol);
  require(symbol != "/" || b != 0, "a constant is divided by zero");
  const double result = symbol == "+"   ? a + b
                        : symbol == "-" ? a - b
                        : symbol == "*" ? a * b
                                        : a / b;
  return {.kind = Operand::Kind::kReal, .value = std::bit_cast<std::uint64_t>(result)};
}

Operand applied_to_integers(std::string_view symbol, const Operand& left, const Operand& right) {
  const std::uint64_t a = left.value, b = right.value;
  const auto signed_a = static_cast<std::int64_t>(a), signed_b = static_cast<std::int64_t>(b);
  const bool is_unsigned = left.is_unsigned || right.is_unsigned;
  if (const std::optional<Operand> truth =
          is_unsigned ? compared(symbol, a, b) : compared(symbol, signed_a, signed_b))
    return *truth;
  if (symbol == "&&") return whole_constant(a != 0 && b != 0);
  if (symbol == "||") return whole_constant(a != 0 || b != 0);
  // The ISA leaves a count past 63 open, and ptxas takes its low six bits.
  if (symbol == "<<") return whole_constant(a << b % 64, left.is_unsigned);
  if (symbol == ">>")
    return left.is_unsigned ? whole_constant(a >> b % 64, true)
                            : whole_constant(signed_a >> b % 64);
  if (symbol == "&") return whole_constant(a & b, is_unsigned);
  if (symbol == "^") return whole_constant(a ^ b, is_unsigned);
  if (symbol == "|") return whole_constant(a | b, is_unsigned);
  if (symbol == "+") return whole_constant(a + b, is_unsigned);
  if (symbol == "-") return whole_constant(a - b, is_unsigned);
  if (symbol == "*") return whole_constant(a * b, is_unsigned);
  require(b != 0, "a constant is divided by zero");
  if (symbol == "%") return whole_constant(a % b, true);
  if (is_unsigned) return whole_constant(a / b, true);
  // The host would trap on the lowest integer divided by -1.
  return signed_b == -1 ? whole_constant(-a) : whole_constant(signed_a / signed_b);
}

Operand parse_conditional(Lexer& lexer, int depth);

Operand parse_unary(Lexer& lexer, int depth) {
  require(depth <= kDeepestNesting, "an expression may nest {} deep", kDeepestNesting);
  const auto inner = [&] { return parse_unary(lexer, depth + 1); };
  if (lexer.accept("+")) return inner();
  if (lexer.accept("!")) return whole_constant(whole_operand(inner(), "!") == 0);
  if (lexer.accept("~")) return whole_constant(~whole_operand(inner(), "~"), true);
  if (lexer.accept("-")) {
    Operand number = inner();
    const std::uint64_t sign = std::uint64_t{1} << (number.is_single ? 31 : 63);
    number.value = number.kind == Operand::Kind::kReal ? number.value ^ sign : -number.value;
    return number;
  }
  if (lexer.accept("WARP_SZ")) return whole_constant(32);
  if (!lexer.accept("(")) return lexer.number();
  if (const std::string_view cast = lexer.peek(); lexer.accept(".s64") || lexer.accept(".u64")) {
    lexer.expect(")");
    return whole_constant(whole_operand(inner(), cast), cast == ".u64");
  }
  Operand number = parse_conditional(lexer, depth + 1);
  lexer.expect(")");
  return number;
}

// Takes the operators that bind more tightly than `outer`.
Operand parse_binary(Lexer& lexer, int outer, int depth) {
  Operand left = parse_unary(lexer, depth);
  while (precedence_of(lexer.peek()) > outer) {
    const std::string_view symbol = lexer.take();
    const Operand right = parse_binary(lexer, precedence_of(symbol), depth);
    require(left.kind == right.kind, "'{}' cannot mix a whole number with a real one", symbol);
    left = left.kind == Operand::Kind::kReal ? applied_to_reals(symbol, left, right)
                                             : applied_to_integers(symbol, left, right);
  }
  return left;
}

Operand parse_conditional(Lexer& lexer, int depth) {
  Operand condition = parse_binary(lexer, 0, depth);
  if (!lexer.accept("?")) return condition;
  const Operand first = parse_conditional(lexer, depth + 1);
  lexer.expect(":");
  const Operand second = parse_conditional(lexer, depth + 1);
  require(first.kind == second.kind, "'?' cannot mix a whole number with a real one");
  Operand chosen = whole_operand(condition, "?") != 0 ? first : second;
  chosen.is_unsigned = first.is_unsigned || second.is_unsigned;
  return chosen;
}

}  // namespace

bool is_at_constant(Lexer lexer) {
  lexer.accept("!");  // before a name, it negates a predicate
  constexpr auto kStarts = std::to_array<std::string_view>({"+", "-", "!", "~", "(", "WARP_SZ"});
  return lexer.is_at_number() || std::ranges::count(kStarts, lexer.peek()) > 0;
}

Operand parse_constant(Lexer& lexer) { return parse_conditional(lexer, 0); }

std::uint64_t parse_whole_constant(Lexer& lexer, std::string_view what) {
  const Operand number = parse_constant(lexer);
  require(number.kind == Operand::Kind::kInteger, "{} is a whole number", what);
  return number.value;
}

std::uint64_t parse_offset(Lexer& lexer) {
  return lexer.peek() == "+" || lexer.peek() == "-" ? parse_whole_constant(lexer, "an offset") : 0;
}

std::uint64_t literal_bits(const Operand& number, Type type) {
  const bool is_integer = number.kind == Operand::Kind::kInteger;
  require(is_integer || number.kind == Operand::Kind::kReal, "it needs a register or a number");
  if (is_integer && type == Type::kPred) return number.value != 0 ? 1 : 0;
  if (is_integer && !is_real(type)) return number.value;
  require(type == Type::kF32 || type == Type::kF64 || type == Type::kB32 || type == Type::kB64,
          "a {}number cannot be a .{}", is_integer ? "" : "real ", about(type).name);
  const bool is_wide = bits_of(type) == 64;
  // The ISA says that it keeps its value there, while ptxas keeps its bits.
  require(!number.is_single || !is_wide, "a 0f constant has 32 bits; write a .{} with 0d",
          about(type).name);
  if (!is_integer && (number.is_single || is_wide)) return number.value;
  const double value = !is_integer ? std::bit_cast<double>(number.value)
                       : number.is_unsigned
                           ? static_cast<double>(number.value)
                           : static_cast<double>(static_cast<std::int64_t>(number.value));
  return is_wide ? std::bit_cast<std::uint64_t>(value)
                 : std::bit_cast<std::uint32_t>(static_cast<float>(value));
}

}  // namespace tvp::gpu
