#include <algorithm>

#include "models/gpu/ptx/constants.h"
#include "models/gpu/ptx/declarations.h"
#include "support/input_error.h"
#include "support/text.h"

namespace tvp::gpu {
namespace {

constexpr std::size_t kMostStatements = 2'000'000;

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
    if (skip_source_position()) return;
    if (word == ".entry" || word == ".func") return function();
    if (word == ".pragma") return skip_past(";");
    if (word == ".section") return skip_past("}");
    const bool is_extern = lexer_.accept(".extern");
    if (lexer_.peek() == ".global" || lexer_.peek() == ".shared" || lexer_.peek() == ".const") {
      for (Variable& variable : parse_declaration(lexer_)) {
        variable.is_extern = is_extern && variable.initial.empty();
        module_.variables.push_back(std::move(variable));
      }
      return;
    }
    if (is_extern) return;
    if (lexer_.accept(".version")) {
      lexer_.number();
    } else if (lexer_.accept(".target")) {
      do read_target(lexer_.name());
      while (lexer_.accept(","));
    } else if (lexer_.accept(".address_size")) {
      require(lexer_.peek() == "64", ".address_size must be 64; compile with -m64");
      lexer_.take();
    } else if (word == ".visible" || word == ".weak" || word == ".common") {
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

  void read_target(std::string_view name) {
    if (name == "debug" || name.starts_with("texmode_")) return;
    require(name.starts_with("sm_") || name.starts_with("compute_"),
            "the target {} is not supported", name);
    const std::optional<std::int64_t> capability = parse_integer(name.substr(name.find('_') + 1));
    module_.is_for_tesla = capability.has_value() && *capability < 20;
  }

  // .file and .loc are for debuggers. They have no semicolon, and code may follow on their line.
  bool skip_source_position() {
    if (!lexer_.accept(".file") && !lexer_.accept(".loc")) return false;
    do {
      if (lexer_.accept("function_name")) {
        lexer_.take();
        parse_offset(lexer_);
      }
      lexer_.accept("inlined_at");
      while (lexer_.is_at_number() || lexer_.peek().starts_with('"')) lexer_.take();
    } while (lexer_.accept(","));
    return true;
  }

  void tuning(Function& function) {
    const std::string_view word = lexer_.take();
    if (word == ".noreturn") return;
    if (word == ".pragma") return skip_past(";");
    require(word == ".maxntid" || word == ".reqntid" || word == ".minnctapersm" ||
                word == ".maxnreg" || word == ".maxnctapersm",
            "the directive {} is not supported", word);
    std::vector<std::uint64_t> numbers;
    do numbers.push_back(std::min<std::uint64_t>(lexer_.count(), 65536));
    while (numbers.size() < 3 && lexer_.accept(","));
    numbers.resize(3, 1);
    if (word.ends_with("ntid")) function.most_threads = numbers[0] * numbers[1] * numbers[2];
    if (word == ".reqntid") function.required_block = numbers;
    if (word.ends_with("nctapersm")) function.least_blocks = numbers[0];
    if (word == ".maxnreg") function.most_registers = numbers[0];
  }

  void function() {
    Function& function = module_.functions.emplace_back();
    function.line = lexer_.line();
    function.is_entry = lexer_.take() == ".entry";
    if (!function.is_entry) function.results = parse_parameters(lexer_);
    function.name = lexer_.name();
    function.parameters = parse_parameters(lexer_);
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
    if (skip_source_position()) return;
    if (lexer_.peek() == ".pragma") return skip_past(";");
    if (lexer_.accept(";")) return;
    if (is_at_declaration(lexer_)) {
      for (Variable& variable : parse_declaration(lexer_)) {
        function.body.push_back(
            {.kind = kDeclaration, .line = line, .variable = function.variables.size()});
        function.variables.push_back(std::move(variable));
      }
      return;
    }
    Statement statement = {kInstruction, line};
    if (lexer_.accept("@")) {
      const bool is_negated = lexer_.accept("!");
      statement.guard =
          Operand{.kind = Operand::Kind::kName, .name = lexer_.name(), .is_negated = is_negated};
    }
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

  Operand address() {
    Operand address = {Operand::Kind::kAddress};
    if (is_at_constant(lexer_)) {
      address.value = parse_whole_constant(lexer_, "an address");
    } else {
      address.name = lexer_.name();
      address.value = parse_offset(lexer_);
    }
    require(lexer_.peek() != ",", "textures, surfaces and tensor maps are not supported");
    lexer_.expect("]");
    return address;
  }

  Operand operand(int depth) {
    using enum Operand::Kind;
    if (lexer_.accept("{")) return {.kind = kVector, .parts = operands("}", depth + 1)};
    // Anywhere else, a parenthesis opens a constant expression.
    if (depth == 0 && opcode_.starts_with("call") && lexer_.accept("("))
      return {.kind = kList, .parts = operands(")", depth + 1)};
    if (lexer_.accept("[")) return address();
    if (is_at_constant(lexer_)) return parse_constant(lexer_);
    Operand result = {.kind = kName, .is_negated = lexer_.accept("!")};
    if (!lexer_.is_at_name()) lexer_.refuse("an operand");
    result.name = lexer_.name();
    if (lexer_.accept("[")) {
      require(is_at_constant(lexer_), "an index that is not a constant is not supported");
      result.value = parse_whole_constant(lexer_, "an index");
      result.is_element = true;
      lexer_.expect("]");
      return result;
    }
    result.value = parse_offset(lexer_);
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

}  // namespace tvp::gpu
