#include "models/gpu/ptx/lowering.h"

namespace tvp::gpu {
namespace {

// A letter for each operand, the result first: t has the instruction's type, s its second one, w is
// twice as wide under .wide, u is 32 bits, and p is a predicate.
// The types that it takes: p, b for bits, i for integers, f and d for fp32 and fp64, h for 16-bit
// reals.
struct Signature {
  Opcode opcode;
  std::string_view operands, types;
  std::uint64_t capability = 0;
};

const std::map<std::string_view, Signature>& signatures() {
  using enum Opcode;
  static const std::map<std::string_view, Signature> table = {
      {"add", {kAdd, "ttt", "ifdh"}},      {"sub", {kSub, "ttt", "ifdh"}},
      {"addc", {kAdd, "ttt", "i"}},        {"subc", {kSub, "ttt", "i"}},
      {"mul", {kMul, "wtt", "ifdh"}},      {"mad", {kMad, "wttw", "ifd"}},
      {"madc", {kMad, "tttt", "i", 20}},   {"fma", {kMad, "tttt", "fdh"}},
      {"mul24", {kMul24, "ttt", "i"}},     {"mad24", {kMad24, "tttt", "i"}},
      {"sad", {kSad, "tttt", "i"}},        {"div", {kDiv, "ttt", "ifd"}},
      {"rem", {kRem, "ttt", "i"}},         {"abs", {kAbs, "tt", "ifdh"}},
      {"neg", {kNeg, "tt", "ifdh"}},       {"min", {kMin, "ttt", "ifdh"}},
      {"max", {kMax, "ttt", "ifdh"}},      {"copysign", {kCopysign, "ttt", "fd"}},
      {"testp", {kTestp, "pt", "fd"}},     {"rcp", {kRcp, "tt", "fd"}},
      {"sqrt", {kSqrt, "tt", "fd"}},       {"rsqrt", {kRsqrt, "tt", "fd"}},
      {"sin", {kSin, "tt", "f"}},          {"cos", {kCos, "tt", "f"}},
      {"lg2", {kLg2, "tt", "f"}},          {"ex2", {kEx2, "tt", "fh"}},
      {"tanh", {kTanh, "tt", "fh", 75}},   {"dp4a", {kDp4a, "tttt", "i", 61}},
      {"dp2a", {kDp2a, "tttt", "i", 61}},  {"and", {kAnd, "ttt", "pb"}},
      {"or", {kOr, "ttt", "pb"}},          {"xor", {kXor, "ttt", "pb"}},
      {"not", {kNot, "tt", "pb"}},         {"cnot", {kCnot, "tt", "b"}},
      {"shl", {kShl, "ttu", "b"}},         {"shr", {kShr, "ttu", "bi"}},
      {"shf", {kShf, "tttu", "b", 32}},    {"lop3", {kLop3, "ttttu", "b", 50}},
      {"prmt", {kPrmt, "tttt", "b"}},      {"popc", {kPopc, "ut", "b"}},
      {"clz", {kClz, "ut", "b"}},          {"brev", {kBrev, "tt", "b"}},
      {"bfind", {kBfind, "ut", "i"}},      {"bfe", {kBfe, "ttuu", "i"}},
      {"bfi", {kBfi, "tttuu", "b"}},       {"bmsk", {kBmsk, "tuu", "b", 70}},
      {"szext", {kSzext, "ttu", "i", 70}}, {"fns", {kFns, "tuuu", "b", 30}},
      {"selp", {kSelp, "tttp", "bifd"}},   {"slct", {kSlct, "ttts", "bifd"}}};
  return table;
}

char class_letter(Type type) {
  if (type == Type::kPred) return 'p';
  if (bits_of(element_of(type)) < 16 || type == Type::kTf32) return '-';
  if (is_real(type)) return type == Type::kF32 ? 'f' : type == Type::kF64 ? 'd' : 'h';
  return is_whole(type) ? 'i' : 'b';
}

std::optional<Rounding> take_rounding(Suffixes& suffixes, Suffixes::Names names) {
  using enum Rounding;
  const std::optional<int> place = suffixes.take_one(names);
  if (!place) return std::nullopt;
  return std::array{kNearestEven, kTowardZero, kTowardNegative, kTowardPositive, kNearestAway}.at(
      *place);
}

void read_integer_suffixes(Suffixes& suffixes, Operation& operation) {
  using enum Opcode;
  const Opcode opcode = operation.opcode;
  if (opcode == kMul || opcode == kMad)
    operation.part = suffixes.need_one<Part>({"lo", "hi", "wide"});
  if (opcode == kMul24 || opcode == kMad24 || opcode == kDp2a)
    operation.part = suffixes.need_one<Part>({"lo", "hi"});
  if (opcode == kShf) operation.part = suffixes.need_one<Part>({"r", "l"});
  if (opcode == kShf || opcode == kBmsk || opcode == kSzext)
    operation.saturates = suffixes.need_one({"wrap", "clamp"}) == 1;
  if (opcode == kBfind) operation.saturates = suffixes.take("shiftamt");
  if (opcode == kMin || opcode == kMax) operation.is_relu = suffixes.take("relu");
  if (opcode == kPrmt)
    operation.permute_mode =
        suffixes.take_one({"f4e", "b4e", "rc8", "ecl", "ecr", "rc16"}).value_or(-1) + 1;
  const bool adds_high_part = (opcode == kMad || opcode == kMad24) && operation.part == Part::kHigh;
  if (operation.type == Type::kS32 && (opcode == kAdd || opcode == kSub || adds_high_part))
    operation.saturates = suffixes.take("sat");
  require(operation.part != Part::kWide || bits_of(operation.type) < 64,
          ".wide takes 16 or 32 bits");
  require(opcode != kAbs || is_signed(operation.type), "it takes a signed type");
}

}  // namespace

void Lowering::check_type(Type type) const {
  if (type == Type::kF64) {
    needs(13);
    require(config_.lanes.fp64 > 0, "this GPU has no fp64 units");
  }
  if (element_of(type) == Type::kBf16) needs(80);
  if (element_of(type) == Type::kF16) needs(53);
  if (is_whole(type) && about(type).half) needs(90);
}

// Tesla's fp32 has no subnormals, and code that was compiled for it keeps that rule on any GPU.
bool Lowering::take_flushing(bool is_fp32) {
  return suffixes_.take("ftz") ||
         (is_fp32 && (!config_.fuses || linkage_.image.module.is_for_tesla));
}

void Lowering::read_real_suffixes(Operation& operation) {
  using enum Opcode;
  const Opcode opcode = operation.opcode;
  const bool is_half = class_letter(operation.type) == 'h';
  if (opcode <= kDiv || opcode == kRcp || opcode == kSqrt)
    operation.rounding = (is_half ? take_rounding(suffixes_, {"rn"})
                                  : take_rounding(suffixes_, {"rn", "rz", "rm", "rp"}))
                             .value_or(Rounding::kNearestEven);
  if (opcode == kDiv || opcode >= kRcp) {
    const std::optional<int> form =
        opcode == kDiv ? suffixes_.take_one({"approx", "full"}) : suffixes_.take_one({"approx"});
    operation.is_approximate = form.has_value();
    operation.has_short_range = opcode == kDiv && form == 0;
  }
  if (opcode >= kAdd && opcode <= kMad) operation.saturates = suffixes_.take("sat");
  if (opcode == kMad) operation.is_relu = is_half && suffixes_.take("relu");
  if (opcode == kMin || opcode == kMax) {
    operation.keeps_nan = suffixes_.take("NaN");
    operation.xors_signs = suffixes_.take("xorsign");
    require(operation.xors_signs == suffixes_.take("abs"), ".xorsign and .abs go together");
    if (operation.xors_signs) needs(86);
  }
  if (opcode == kTestp)
    operation.tested = suffixes_.need_one<FloatClass>(
        {"finite", "infinite", "number", "notanumber", "normal", "subnormal"});
  if (opcode != kTestp && opcode != kCopysign)
    operation.flushes = take_flushing(operation.type == Type::kF32);
  operation.truncates_product = !config_.fuses && operation.type == Type::kF32 && opcode == kMad;
  if (operation.type == Type::kF64) {
    require(!operation.is_approximate || opcode == kRsqrt || (opcode == kRcp && operation.flushes),
            "in .f64, only rcp.approx.ftz and rsqrt.approx are approximate");
    require(!operation.flushes || operation.is_approximate, "it is not supported with .ftz");
  }
  if (operation.keeps_nan || operation.is_relu) needs(80);
}

bool Lowering::lower_arithmetic() {
  using enum Opcode;
  const std::string_view name = suffixes_.name();
  if (!signatures().contains(name)) return false;
  const auto& [opcode, letters, types, capability] = signatures().at(name);
  Operation operation = {opcode, suffixes_.need_type()};
  const Type type = operation.type;
  const bool takes_pair = opcode == kAdd || opcode == kMin || opcode == kMax;
  const bool is_only_32 = opcode == kShf || opcode == kLop3 || opcode == kPrmt || opcode == kBmsk ||
                          opcode == kFns || opcode == kSzext ||
                          (opcode >= kMul24 && opcode <= kDp2a && opcode != kSad);
  require(types.find(class_letter(type)) != std::string_view::npos &&
              (!is_only_32 || bits_of(type) == 32) &&
              (is_real(type) || !about(type).half || takes_pair),
          "it does not take .{}", about(type).name);
  needs(capability);
  const bool only_chooses = opcode == kSelp || opcode == kSlct;
  if (opcode == kSlct || opcode == kDp4a || opcode == kDp2a)
    operation.source = suffixes_.need_type();
  require(bits_of(operation.source) == 32 && !about(operation.source).half,
          "its second type has 32 bits");
  if (opcode == kSlct) operation.flushes = take_flushing(operation.source == Type::kF32);
  if (!only_chooses) {
    check_type(type);
    is_real(type) ? read_real_suffixes(operation) : read_integer_suffixes(suffixes_, operation);
  }

  const auto type_of = [&](char letter) {
    if (letter == 'w' && operation.part == Part::kWide)
      return bits_of(type) == 16 ? Type::kB32 : Type::kB64;
    return letter == 'u'   ? Type::kU32
           : letter == 'p' ? Type::kPred
           : letter == 's' ? operation.source
                           : type;
  };
  const std::vector<Operand>& given = operands(letters.size());
  std::vector<Rows> sources;
  for (std::size_t i = 1; i < letters.size(); ++i)
    sources.push_back(source(given[i], type_of(letters[i])));
  const Rows result = target(given[0], type_of(letters[0]));
  const bool may_carry = is_whole(type) && (opcode == kAdd || opcode == kSub || opcode == kMad);
  const bool takes_carry = may_carry && name.ends_with('c'),
             gives_carry = may_carry && suffixes_.take("cc");
  if (takes_carry || gives_carry) {
    lower_with_carry(operation, result, std::move(sources), takes_carry, gives_carry);
    return true;
  }
  compute(operation, result, sources).macs = opcode == kDp4a                    ? 4
                                             : opcode != kMad || !is_real(type) ? 0
                                             : about(type).half                 ? 2
                                                                                : 1;
  return true;
}

void Lowering::lower_with_carry(Operation operation, const Rows& result, std::vector<Rows> sources,
                                bool takes_carry, bool gives_carry) {
  require(bits_of(element_of(operation.type)) >= 32 && operation.part != Part::kWide &&
              !operation.saturates,
          "a carry goes with 32 or 64 bits, and with neither .wide nor .sat");
  operation.takes_carry = takes_carry;
  if (takes_carry) sources.push_back({carry_});
  if (!gives_carry) {
    compute(operation, result, sources);
    return;
  }
  Operation carrying = operation;
  carrying.yields_carry = true;
  const Row carry = routine_.new_row(true);
  compute(carrying, {carry}, sources).is_folded = true;
  compute(operation, result, sources);
  move({carry_}, {carry}, true);
}

void Lowering::lower_comparison() {
  using enum Compare;
  const bool is_set = suffixes_.name() == "set";
  Operation operation = {is_set ? Opcode::kSet : Opcode::kSetp, suffixes_.need_type()};
  const Type type = operation.source = is_set ? suffixes_.need_type() : operation.type;
  require(class_letter(type) != '-' && class_letter(type) != 'p', "it does not take .{}",
          about(type).name);
  require(
      !is_set ||
          (class_letter(operation.type) != '-' && bits_of(operation.type) >= 16 &&
           bits_of(operation.type) <= 32 && (!about(operation.type).half || about(type).half) &&
           (!about(type).half || (bits_of(operation.type) == 32 && operation.type != Type::kF32))),
      "it cannot give a .{}", about(operation.type).name);
  check_type(type);
  const std::optional<int> unsigned_order =
      is_real(type) ? std::nullopt : suffixes_.take_one({"lo", "ls", "hi", "hs"});
  require(!unsigned_order || !is_signed(type), ".lo, .ls, .hi and .hs take an unsigned type");
  operation.compare =
      unsigned_order ? std::array{kLt, kLe, kGt, kGe}.at(*unsigned_order)
      : is_real(type)
          ? suffixes_.need_one<Compare>({"eq", "ne", "lt", "le", "gt", "ge", "equ", "neu", "ltu",
                                         "leu", "gtu", "geu", "num", "nan"})
          : suffixes_.need_one<Compare>({"eq", "ne", "lt", "le", "gt", "ge"});
  operation.combine =
      static_cast<Combine>(suffixes_.take_one({"and", "or", "xor"}).value_or(-1) + 1);
  operation.flushes = take_flushing(type == Type::kF32);

  const std::vector<Operand>& given = operands(operation.combine == Combine::kNone ? 3 : 4);
  std::vector<Rows> sources = {source(given[1], type), source(given[2], type)};
  if (given.size() == 4) sources.push_back(source(given[3], Type::kPred));
  if (!is_set) operation.type = element_of(type);
  if (is_set || given[0].kind != Operand::Kind::kPair) {
    compute(operation, target(given[0], is_set ? operation.type : Type::kPred), sources);
    return;
  }
  // The second result is the opposite, or that of a pair's high halves.
  Operation second = operation;
  std::vector<Rows> second_sources = sources;
  second.negates = !about(type).half;
  for (int i = 0; i < 2 && !second.negates; ++i)
    second_sources[i] = {helper({Opcode::kShr}, {sources[i][0], literal(16)})};
  const Row other = routine_.new_row(true);
  const Rows first = target(given[0].parts[0], Type::kPred);
  // The guard holds for both results, even if the first one replaces it.
  if (guard_ == first[0]) guard_ = helper({Opcode::kMov, Type::kPred}, first);
  compute(second, {other}, second_sources).is_folded = true;
  compute(operation, first, sources);
  move(target(given[0].parts[1], Type::kPred), {other}, true);
}

void Lowering::lower_move() {
  const Type type = suffixes_.need_type();
  const std::vector<Operand>& given = operands(2);
  const bool unpacks = given[0].kind == Operand::Kind::kVector;
  if (!unpacks && given[1].kind != Operand::Kind::kVector)
    return move(target(given[0], type), source(given[1], type));

  const std::vector<Operand>& parts = given[unpacks ? 0 : 1].parts;
  const std::size_t bits = parts.empty() ? 0 : bits_of(type) / parts.size();
  require(bits * parts.size() == static_cast<std::size_t>(bits_of(type)) && bits >= 8 &&
              std::has_single_bit(bits),
          "a .{} does not have {} parts", about(type).name, parts.size());
  const Type part = bits == 8    ? Type::kB8
                    : bits == 16 ? Type::kB16
                    : bits == 32 ? Type::kB32
                                 : type;
  if (unpacks) return unpack(parts, part, source(given[1], type), 0);
  Rows words;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const Rows rows = source(parts[i], part);
    if (i * bits % 32 == 0) {
      words.insert(words.end(), rows.begin(), rows.end());
    } else if (bits == 16) {
      words.back() = helper({Opcode::kPack}, {words.back(), rows[0]}, false);
    } else {
      words.back() = helper({Opcode::kBfi},
                            {rows[0], words.back(), literal(i * bits % 32), literal(bits)}, false);
    }
  }
  move(target(given[0], type), words);
}

void Lowering::lower_conversion() {
  require(!suffixes_.take("pack"), "this instruction is not supported");
  Operation operation = {Opcode::kCvt, suffixes_.need_type(), suffixes_.need_type()};
  const Type to = operation.type, from = operation.source;
  for (const Type type : {to, from}) {
    require((is_real(type) || (is_whole(type) && !about(type).half)) && bits_of(type) >= 8 &&
                (!is_real(type) || bits_of(type) >= 16),
            "it does not take .{}", about(type).name);
    if (element_of(type) != Type::kF16) check_type(type);
    if (is_real(type) && bits_of(element_of(type)) == 8) needs(89);
  }
  require(from != Type::kTf32 &&
              (about(to).half ? from == Type::kF32 || about(from).half : !about(from).half),
          "it does not convert .{} to .{}", about(from).name, about(to).name);
  if (to == Type::kTf32 || about(to).half) needs(80);
  const std::optional<Rounding> whole =
      is_real(from) ? take_rounding(suffixes_, {"rni", "rzi", "rmi", "rpi"}) : std::nullopt;
  require(whole || is_real(to) || !is_real(from), "it needs one of .rni .rzi .rmi .rpi");
  operation.is_integral = whole.has_value();
  operation.rounding = whole         ? *whole
                       : is_real(to) ? take_rounding(suffixes_, {"rn", "rz", "rm", "rp", "rna"})
                                           .value_or(Rounding::kNearestEven)
                                     : Rounding::kNearestEven;
  require(operation.rounding != Rounding::kNearestAway || to == Type::kTf32,
          "only .tf32 takes .rna");
  operation.flushes = take_flushing(to == Type::kF32 || from == Type::kF32);
  operation.saturates = suffixes_.take("sat");
  operation.stays_finite = is_real(to) && suffixes_.take("satfinite");
  operation.is_relu = is_real(to) && suffixes_.take("relu");
  require(!operation.flushes || to == Type::kF32 || from == Type::kF32, "only .f32 takes .ftz");
  require(operation.stays_finite || !is_real(to) || bits_of(element_of(to)) > 8,
          "it needs .satfinite");

  const std::vector<Operand>& given = operands(about(to).half && !about(from).half ? 3 : 2);
  std::vector<Rows> sources;
  for (const Operand& operand : std::span(given).subspan(1))
    sources.push_back(source(operand, from, true));
  const Rows result = target(given[0], to, true);
  const bool only_moves = !is_real(to) && !is_real(from) && !operation.saturates &&
                          bits_of(from) >= 32 &&
                          result.size() * 32 == static_cast<std::size_t>(bits_of(to)) &&
                          (bits_of(to) <= bits_of(from) || !is_signed(from));
  if (only_moves) return move(result, sources[0]);
  compute(operation, result, sources);
}

}  // namespace tvp::gpu
