#include "models/gpu/lanes/operation.h"

#include <cmath>

namespace tvp::gpu {
namespace {

template <class T>
bool is_in_order(Compare compare, T a, T b) {
  const std::array results = {a == b, a != b, a<b, a <= b, a> b, a >= b};
  return results[static_cast<std::size_t>(compare) % results.size()];
}

bool holds(const Operation& operation, Type type, std::uint64_t a, std::uint64_t b) {
  const Compare compare = operation.compare;
  if (is_signed(type))
    return is_in_order<std::int64_t>(compare, extended(a, type), extended(b, type));
  if (!is_real(type)) return is_in_order(compare, extended(a, type), extended(b, type));
  const double x = real_value(type, a, operation.flushes),
               y = real_value(type, b, operation.flushes);
  if (std::isunordered(x, y)) return compare >= Compare::kEqu && compare != Compare::kNum;
  return compare >= Compare::kNum ? compare == Compare::kNum : is_in_order(compare, x, y);
}

bool combined(const Operation& operation, Type type, const Sources& sources) {
  const bool result = holds(operation, type, sources[0], sources[1]) != operation.negates;
  const bool other = sources[2] != 0;
  const std::array results = {result, result && other, result || other, result != other};
  return results[static_cast<std::size_t>(operation.combine)];
}

std::uint64_t truth_in(Type type) {
  return is_real(type) ? about(type).format.encode(1) : extended(~std::uint64_t{0}, type);
}

// The first source of a cvt to a pair becomes the high half.
std::uint64_t evaluate_pair(const Operation& operation, const Sources& sources) {
  const bool has_source = operation.opcode == Opcode::kCvt || operation.opcode == Opcode::kSet;
  const Type source = has_source ? operation.source : operation.type;
  const int bits = bits_of(operation.type) / 2;
  Operation half = operation;
  half.type = about(operation.type).half.value_or(Type::kU16);
  half.source = element_of(source);
  Sources low = sources, high = sources;
  if (about(source).half) {
    for (std::size_t i = 0; i < (has_source ? 2 : high.size()); ++i)
      high[i] >>= bits_of(source) / 2;
  } else {
    low[0] = sources[1];
  }
  return extended(evaluate(half, low), bits, false) | extended(evaluate(half, high), bits, false)
                                                          << bits;
}

}  // namespace

std::uint64_t evaluate(const Operation& operation, const Sources& sources) {
  using enum Opcode;
  const auto& [a, b, c, d] = sources;
  const Type type = operation.type;
  if (operation.opcode == kMov || operation.opcode == kExch)
    return extended(operation.opcode == kMov ? a : b, type);
  if (about(type).half || (operation.opcode == kSet && about(operation.source).half))
    return evaluate_pair(operation, sources);
  switch (operation.opcode) {
    case kSelp: return c != 0 ? a : b;
    case kSlct: {
      Operation test = operation;
      test.compare = Compare::kGe;
      return holds(test, operation.source, c, 0) ? a : b;
    }
    case kCvt: return convert(operation, a);
    case kSetp: return combined(operation, type, sources) ? 1 : 0;
    case kSet: return combined(operation, operation.source, sources) ? truth_in(type) : 0;
    default:
      return is_real(type) ? evaluate_real(operation, sources)
                           : evaluate_integer(operation, sources);
  }
}

}  // namespace tvp::gpu
