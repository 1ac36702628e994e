#pragma once

#include <string>
#include <vector>

#include "models/gpu/lanes/types.h"

// A PTX file as it is written.
namespace tvp::gpu {

struct Operand {
  enum class Kind : std::uint8_t { kName, kInteger, kReal, kAddress, kVector, kList, kPair };

  Kind kind = Kind::kInteger;
  std::string name = {};     // also of an address's base, if it has one
  std::uint64_t value = 0;   // an integer, a real's bits, or the offset from a name
  bool is_single = false;    // a real of 32 bits, and not 64
  bool is_negated = false;   // !p
  bool is_unsigned = false;  // an integer that is a .u64, and not a .s64
  bool is_element = false;   // name[value], whose offset counts elements and not bytes
  std::vector<Operand> parts = {};
};

struct InitialValue {
  Operand value;              // a number, or the address of a variable or a function
  std::uint64_t element = 0;  // that it initialises
  bool is_generic = false;    // generic(name)
  std::optional<std::uint8_t> byte = std::nullopt;  // the one that a mask picks from the value
};

struct Variable {
  std::string name;
  int line = 0;
  Space space = Space::kReg;
  Type type = Type::kB32;
  std::uint64_t align = 1;
  std::uint64_t elements = 1;  // 0 for name[]
  bool is_array = false;
  std::uint64_t numbered = 0;  // the n of %r<n>
  bool is_managed = false, is_extern = false;
  std::vector<InitialValue> initial = {};  // in rising order; other elements are zeros

  std::uint64_t bytes() const { return elements * bits_of(type) / 8; }
};

struct Statement {
  enum class Kind : std::uint8_t { kInstruction, kLabel, kTargets, kDeclaration, kOpen, kClose };

  Kind kind;
  int line;
  std::string text = {};  // the opcode with its suffixes, or the label
  std::optional<Operand> guard = std::nullopt;
  std::vector<Operand> operands = {};
  std::size_t variable = 0;  // in its function
};

struct Function {
  std::string name;
  int line = 0;
  bool is_entry = false, has_body = false;
  std::vector<Variable> parameters, results, variables;
  std::vector<Statement> body;
  // From .maxntid or .reqntid, .minnctapersm and .maxnreg; 0 if they are not given.
  std::uint64_t most_threads = 0, least_blocks = 0, most_registers = 0;
  std::vector<std::uint64_t> required_block;
};

struct Module {
  std::string file;
  bool is_for_tesla = false;  // a .target of sm_1x, whose fp32 has no subnormals on any GPU
  std::vector<Variable> variables;
  std::vector<Function> functions;
};

// Throws InputError, with the line.
Module parse_ptx(const std::string& file, std::string_view text);

}  // namespace tvp::gpu
