#include <algorithm>
#include <bit>

#include "models/gpu/ptx/lexer.h"
#include "support/input_error.h"

namespace tvp::gpu {
namespace {

constexpr int kDeepestNesting = 64;
constexpr std::size_t kMostStatements = 2'000'000;
constexpr std::uint64_t kLargestVariable = std::uint64_t{1} << 36;

std::optional<Space> space_named(std::string_view directive) {
  for (std::size_t i = 1; i < kSpaceNames.size(); ++i) {
    if (directive.starts_with('.') && directive.substr(1) == kSpaceNames[i])
      return static_cast<Space>(i);
  }
  return std::nullopt;
}

class Parser {
 public:
  Parser(const std::string& file, std::string_view text) : lexer_(text) { module_.file = file; }

  Module parse() {
    try {
      lexer_.take();
      require(lexer_.peek() == ".version", "PTX starts with .version; make it with nvcc -ptx");
      while (!lexer_.peek().empty()) directive();
    } catch (const InputError& error) {
      throw InputError("{}:{}: {}{}", module_.file, opcode_.empty() ? lexer_.line() : opcode_line_,
                       opcode_.empty() ? "" : opcode_ + ": ", error.what());
    }
    return std::move(module_);
  }

 private:
  void directive() {
    const std::string_view word = lexer_.peek();
    if (word == ".file" || word == ".loc") return lexer_.skip_line();
    if (word == ".entry" || word == ".func") return function();
    if (word == ".pragma") return skip_past(";");
    if (word == ".section") return skip_past("}");
    if (word == ".global" || word == ".shared" || word == ".const")
      return declarations(module_.variables);
    if (lexer_.accept(".version")) {
      lexer_.number();
    } else if (lexer_.accept(".target")) {
      do lexer_.name();
      while (lexer_.accept(","));
    } else if (lexer_.accept(".address_size")) {
      require(lexer_.peek() == "64", ".address_size must be 64; compile with -m64");
      lexer_.take();
    } else if (word == ".visible" || word == ".extern" || word == ".weak" || word == ".common") {
      lexer_.take();
    } else {
      require(!word.starts_with('.'), "the directive {} is not supported here", word);
      lexer_.refuse("a directive");
    }
  }

  void skip_past(std::string_view token) {
    while (!lexer_.peek().empty() && lexer_.peek() != token) lexer_.take();
    lexer_.expect(token);
  }

  std::uint64_t count() {
    const Operand number = lexer_.number();
    require(number.kind == Operand::Kind::kInteger && number.value <= kLargestVariable,
            "a size is a whole number, up to 2^36");
    return number.value;
  }

  // All but the name and what follows it.
  Variable variable_head() {
    Variable variable = {.name = "", .line = lexer_.line()};
    const std::optional<Space> space = space_named(lexer_.peek());
    if (!space) lexer_.refuse("a state space");
    variable.space = *space;
    lexer_.take();
    bool has_type = false, is_pointer = false;
    while (lexer_.peek().starts_with('.')) {
      const std::string_view word = lexer_.take();
      if (word == ".align") {
        const std::uint64_t align = count();
        require(std::has_single_bit(align) && align <= 65536, ".align takes a power of two");
        if (!is_pointer) variable.align = align;
      } else if (word == ".ptr" || (is_pointer && space_named(word))) {
        is_pointer = true;
      } else if (word == ".attribute") {
        skip_past(")");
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
    if (!has_type) lexer_.refuse("a type");
    variable.align = std::max(variable.align, variable.bytes());
    return variable;
  }

  Variable named(Variable variable) {
    variable.name = lexer_.name();
    if (variable.space == Space::kReg && lexer_.accept("<")) {
      variable.numbered = count();
      lexer_.expect(">");
    }
    while (variable.space != Space::kReg && lexer_.accept("[")) {
      const std::uint64_t size = lexer_.peek() == "]" ? 0 : count();
      require(size == 0 || variable.elements <= kLargestVariable / 8 / size, "{} is too large",
              variable.name);
      variable.elements *= size;
      variable.is_array = true;
      lexer_.expect("]");
    }
    if (lexer_.accept("=")) {
      require(variable.space == Space::kGlobal || variable.space == Space::kConst,
              "only .global and .const variables have initial values");
      flatten(operand(0), variable.initial);
      if (variable.elements == 0) variable.elements = variable.initial.size();
      require(variable.initial.size() <= variable.elements, "{} has {} elements, and {} values",
              variable.name, variable.elements, variable.initial.size());
    }
    return variable;
  }

  static void flatten(Operand operand, std::vector<Operand>& values) {
    if (operand.kind != Operand::Kind::kVector) return values.push_back(std::move(operand));
    for (Operand& part : operand.parts) flatten(std::move(part), values);
  }

  void declarations(std::vector<Variable>& variables) {
    const Variable head = variable_head();
    do variables.push_back(named(head));
    while (lexer_.accept(","));
    lexer_.expect(";");
  }

  std::vector<Variable> parameter_list() {
    std::vector<Variable> list;
    if (!lexer_.accept("(") || lexer_.accept(")")) return list;
    do {
      list.push_back(named(variable_head()));
      require(list.back().space == Space::kParam || list.back().space == Space::kReg,
              "a parameter is a .param or a .reg");
    } while (lexer_.accept(","));
    lexer_.expect(")");
    return list;
  }

  void tuning(Function& function) {
    const std::string_view word = lexer_.take();
    if (word == ".noreturn") return;
    if (word == ".pragma") return skip_past(";");
    require(word == ".maxntid" || word == ".reqntid" || word == ".minnctapersm" ||
                word == ".maxnreg" || word == ".maxnctapersm",
            "the directive {} is not supported", word);
    std::vector<std::uint64_t> numbers;
    do numbers.push_back(std::min<std::uint64_t>(count(), 65536));
    while (numbers.size() < 3 && lexer_.accept(","));
    numbers.resize(3, 1);
    if (word.ends_with("ntid")) function.most_threads = numbers[0] * numbers[1] * numbers[2];
    if (word == ".reqntid") function.required_block = numbers;
    if (word == ".minnctapersm") function.least_blocks = numbers[0];
    if (word == ".maxnreg") function.most_registers = numbers[0];
  }

  void function() {
    Function& function = module_.functions.emplace_back();
    function.line = lexer_.line();
    function.is_entry = lexer_.take() == ".entry";
    if (!function.is_entry) function.results = parameter_list();
    function.name = lexer_.name();
    function.parameters = parameter_list();
    while (lexer_.peek().starts_with('.') && lexer_.peek() != ".visible") tuning(function);
    if (lexer_.accept(";")) return;
    lexer_.expect("{");
    function.has_body = true;
    for (int depth = 1; depth > 0;) {
      require(++statements_ <= kMostStatements, "a file may have {} statements", kMostStatements);
      const int line = lexer_.line();
      if (lexer_.accept("{")) {
        require(++depth <= kDeepestNesting, "blocks may nest {} deep", kDeepestNesting);
        function.body.push_back({Statement::Kind::kOpen, line});
      } else if (lexer_.accept("}")) {
        if (--depth > 0) function.body.push_back({Statement::Kind::kClose, line});
        if (depth == 0) function.body.push_back({Statement::Kind::kLabel, line, "(end)"});
      } else {
        statement(function, line);
      }
    }
  }

  void statement(Function& function, int line) {
    using enum Statement::Kind;
    if (lexer_.peek() == ".loc" || lexer_.peek() == ".file") return lexer_.skip_line();
    if (lexer_.peek() == ".pragma") return skip_past(";");
    if (lexer_.accept(";")) return;
    if (space_named(lexer_.peek())) {
      std::size_t index = function.variables.size();
      declarations(function.variables);
      for (; index < function.variables.size(); ++index)
        function.body.push_back({.kind = kDeclaration, .line = line, .variable = index});
      return;
    }
    Statement statement = {kInstruction, line};
    if (lexer_.accept("@")) statement.guard = operand(0);
    if (!lexer_.is_at_name()) lexer_.refuse("an instruction or '}'");
    statement.text = lexer_.name();
    if (!statement.guard && lexer_.accept(":")) {
      if (lexer_.accept(".callprototype") || lexer_.accept(".calltargets")) return skip_past(";");
      statement.kind = lexer_.accept(".branchtargets") ? kTargets : kLabel;
    }
    if (statement.kind != kLabel) {
      opcode_ = statement.text;
      opcode_line_ = line;
      statement.operands = operands(";", 0);
      opcode_.clear();
    }
    function.body.push_back(std::move(statement));
  }

  std::vector<Operand> operands(std::string_view close, int depth) {
    require(depth <= kDeepestNesting, "operands may nest {} deep", kDeepestNesting);
    std::vector<Operand> list;
    if (lexer_.accept(close)) return list;
    do list.push_back(operand(depth));
    while (lexer_.accept(","));
    lexer_.expect(close);
    return list;
  }

  Operand signed_number() {
    const bool is_negative = lexer_.accept("-");
    Operand number = lexer_.number();
    if (is_negative && number.kind == Operand::Kind::kInteger) number.value = -number.value;
    if (is_negative && number.kind == Operand::Kind::kReal)
      number.value ^= std::uint64_t{1} << (number.is_single ? 31 : 63);
    return number;
  }

  std::uint64_t offset() {
    std::uint64_t sum = 0;
    while (lexer_.accept("+") || lexer_.peek() == "-") {
      const Operand number = signed_number();
      require(number.kind == Operand::Kind::kInteger, "an offset is a whole number");
      sum += number.value;
    }
    return sum;
  }

  Operand operand(int depth) {
    using enum Operand::Kind;
    if (lexer_.accept("{")) return {.kind = kVector, .parts = operands("}", depth + 1)};
    if (lexer_.accept("(")) return {.kind = kList, .parts = operands(")", depth + 1)};
    if (lexer_.accept("[")) {
      Operand address = {kAddress};
      if (lexer_.is_at_number()) {
        address.value = lexer_.number().value;
      } else {
        address.name = lexer_.name();
      }
      address.value += offset();
      require(lexer_.peek() != ",", "textures, surfaces and tensor maps are not supported");
      lexer_.expect("]");
      return address;
    }
    if (lexer_.is_at_number() || lexer_.peek() == "-") return signed_number();
    if (lexer_.accept("WARP_SZ")) return {.value = 32};
    Operand result = {.kind = kName, .is_negated = lexer_.accept("!")};
    if (!lexer_.is_at_name()) lexer_.refuse("an operand");
    result.name = lexer_.name();
    if (result.name == "generic" && lexer_.accept("(")) {
      result.name = lexer_.name();
      result.is_generic = true;
      lexer_.expect(")");
    }
    result.value = offset();
    if (lexer_.accept("|")) return {.kind = kPair, .parts = {result, {kName, lexer_.name()}}};
    return result;
  }

  Lexer lexer_;
  Module module_;
  std::size_t statements_ = 0;
  std::string opcode_;  // whose operands are being read
  int opcode_line_ = 0;
};

}  // namespace

Module parse_ptx(const std::string& file, std::string_view text) {
  return Parser(file, text).parse();
}

std::uint64_t literal_bits(const Operand& number, Type type) {
  const bool is_integer = number.kind == Operand::Kind::kInteger;
  require(is_integer || number.kind == Operand::Kind::kReal, "it needs a register or a number");
  if (type == Type::kPred) return number.value != 0 ? 1 : 0;
  const bool is_plain_float = type == Type::kF32 || type == Type::kF64;
  if (is_integer && !is_plain_float) return number.value;
  require(is_plain_float || type == Type::kB32 || type == Type::kB64,
          "a real number cannot be a .{}", about(type).name);
  if (!is_integer && bits_of(type) == (number.is_single ? 32 : 64)) return number.value;
  const double value = is_integer ? static_cast<double>(static_cast<std::int64_t>(number.value))
                       : number.is_single
                           ? std::bit_cast<float>(static_cast<std::uint32_t>(number.value))
                           : std::bit_cast<double>(number.value);
  return bits_of(type) == 64 ? std::bit_cast<std::uint64_t>(value) : formats::kFp32.encode(value);
}

}  // namespace tvp::gpu
