#include <algorithm>
#include <cmath>
#include <functional>
#include <type_traits>
#include <utility>

#include "models/gpu/lanes/lane_functions.h"

// Highway compiles these plain loops once for each instruction set, and picks one at run time.
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3_DL)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "models/gpu/lanes/simd_lanes.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tvp::gpu::HWY_NAMESPACE {
namespace {

using U32 = std::uint32_t;
using S32 = std::int32_t;
using U64 = std::uint64_t;
using S64 = std::int64_t;

constexpr Lanes kLaneBits = [] {
  Lanes bits{};
  for (int lane = 0; lane < kWarpSize; ++lane) bits[lane] = lane_bit(lane);
  return bits;
}();

HWY_INLINE void copy(const Lanes& from, Lanes& to, Mask lanes) {
  const Lanes values = from;
  if (lanes == kAllLanes) {
    to = values;
    return;
  }
  for (int lane = 0; lane < kWarpSize; ++lane) {
    const U32 taken = (lanes & kLaneBits[lane]) != 0 ? kAllLanes : 0;
    to[lane] = (values[lane] & taken) | (to[lane] & ~taken);
  }
}

Mask lanes_that_hold(const Lanes& predicate) {
  Mask lanes = 0;
  for (int lane = 0; lane < kWarpSize; ++lane) lanes |= kLaneBits[lane] & -(predicate[lane] & 1);
  return lanes;
}

Mask lanes_with(const U64* values, int shift, U64 wanted) {
  U64 lanes = 0;
  for (int lane = 0; lane < kWarpSize; ++lane)
    lanes |= kLaneBits[lane] & -static_cast<U64>(values[lane] >> shift == wanted);
  return static_cast<Mask>(lanes);
}

template <class T>
struct Source {
  HWY_INLINE Source(const Registers& registers, const Row*& rows) : low(registers[*rows++].data()) {
    if (sizeof(T) == 8) high = registers[*rows++].data();
  }
  HWY_INLINE T operator[](int lane) const {
    if constexpr (sizeof(T) == 8) {
      return std::bit_cast<T>(U64{high[lane]} << 32 | low[lane]);
    } else {
      return std::bit_cast<T>(low[lane]);
    }
  }

  const U32* low;
  const U32* high = nullptr;
};

template <class T>
HWY_INLINE auto bits_of_result(T value) {
  if constexpr (std::is_same_v<T, float>) {
    return std::isnan(value) ? 0x7FFFFFFFU : std::bit_cast<U32>(value);
  } else if constexpr (std::is_same_v<T, double>) {
    return std::isnan(value) ? U64{0xFFF8000000000000} : std::bit_cast<U64>(value);
  } else {
    return static_cast<std::conditional_t<sizeof(T) == 8, U64, U32>>(value);
  }
}

template <class Function, class... T>
struct Loop {
  using Result = decltype(bits_of_result(Function()(T()...)));

  HWY_INLINE Loop(Lanes& low, Lanes& high, Source<T>... sources) {
    for (int lane = 0; lane < kWarpSize; ++lane) {
      const Result result = bits_of_result(Function()(sources[lane]...));
      low[lane] = static_cast<U32>(result);
      if constexpr (sizeof result == 8) high[lane] = static_cast<U32>(result >> 32);
    }
  }

  static HWY_FLATTEN void run(const LaneWork& work, std::size_t sources, const Registers& registers,
                              Mask lanes) {
    const Row* rows = work.reads.data();
    Lanes low, high;
    [[maybe_unused]] const Loop loop{low, high, Source<T>(registers, rows)...};  // in this order
    if constexpr (std::is_same_v<decltype(Function()(T()...)), double>) {
      U32 nans = 0;
      for (const U32 word : high) nans |= word == 0xFFF80000 ? 1 : 0;
      if (nans != 0) return evaluate_lanes(work, sources, registers, lanes);  // for their payloads
    }
    copy(low, registers[work.writes[0]], lanes);
    if (sizeof(Result) == 8) copy(high, registers[work.writes[1]], lanes);
  }
};

// Gives a loop only if it takes the rows that the instruction has.
struct Shape {
  template <class... T, class Function>
  LaneFunction loop(Function /*function*/) const {
    using Made = Loop<Function, T...>;
    const bool is_same =
        sizeof(typename Made::Result) == 4 * results && (sizeof(T) + ...) == 4 * sources;
    return is_same ? Made::run : nullptr;
  }

  std::size_t results, sources;
};

// Rounds to fp16 by adding a number whose last place is fp16's.
HWY_INLINE U32 half_bits(double value) {
  const double magnitude = std::min(std::fabs(value), 65536.0);
  const U64 exponent = std::max<U64>(std::bit_cast<U64>(magnitude) >> 52, 1023 - 14);
  const double lifted = magnitude + std::bit_cast<double>((exponent + 42) << 52);
  const auto bits =
      static_cast<U32>(((exponent - 1009) << 10) + (std::bit_cast<U64>(lifted) & 0xFFF));
  return std::isnan(value) ? 0x7FFF
                           : (static_cast<U32>(std::bit_cast<U64>(value) >> 48) & 0x8000) | bits;
}

HWY_INLINE float half_value(U32 bits) {
  const U32 shifted = (bits & 0x7FFF) << 13;
  const U32 special = shifted >= 0x7C00 << 13 ? 0x7F800000 : 0;
  return std::bit_cast<float>(std::bit_cast<U32>(std::bit_cast<float>(shifted) * 0x1p112F) |
                              special | (bits & 0x8000) << 16);
}

// Sums and products of fp16 values are exact in a double, or too far apart for that to matter.
template <class Function, class... Words>
LaneFunction choose_half(const Operation& operation, Shape shape) {
  if (operation.type == Type::kF16)
    return shape.loop<Words...>(
        [](Words... words) { return half_bits(Function()(double{half_value(words)}...)); });
  return shape.loop<Words...>([](Words... words) {
    return half_bits(Function()(double{half_value(words)}...)) |
           half_bits(Function()(double{half_value(words >> 16)}...)) << 16;
  });
}

struct MultiplyAdd {
  double operator()(double a, double b, double c) const { return a * b + c; }
};

template <class T>
LaneFunction choose_comparison(const Operation& operation, Shape shape) {
  using enum Compare;
  switch (operation.combine == Combine::kNone ? operation.compare : kNan) {
    case kEq: return shape.loop<T, T>(std::equal_to<T>());
    case kNe: return shape.loop<T, T>([](T a, T b) { return (a < b) != (b < a); });
    case kLt: return shape.loop<T, T>(std::less<T>());
    case kLe: return shape.loop<T, T>(std::less_equal<T>());
    case kGt: return shape.loop<T, T>(std::greater<T>());
    case kGe: return shape.loop<T, T>(std::greater_equal<T>());
    default: return nullptr;
  }
}

template <class T>
LaneFunction choose_real(const Operation& operation, Shape shape) {
  using enum Opcode;
  switch (operation.opcode) {
    case kSetp: return choose_comparison<T>(operation, shape);
    case kAdd: return shape.loop<T, T>(std::plus<T>());
    case kSub: return shape.loop<T, T>(std::minus<T>());
    case kMul: return shape.loop<T, T>(std::multiplies<T>());
    case kMad: return shape.loop<T, T, T>([](T a, T b, T c) { return std::fma(a, b, c); });
    case kDiv: return shape.loop<T, T>(std::divides<T>());
    case kRcp: return shape.loop<T>([](T a) { return 1 / a; });
    case kSqrt: return shape.loop<T>([](T a) { return std::sqrt(a); });
    case kNeg: return shape.loop<T>(std::negate<T>());
    case kAbs: return shape.loop<T>([](T a) { return std::fabs(a); });
    default: return nullptr;
  }
}

template <class T>
LaneFunction choose_integer(const Operation& operation, Shape shape) {
  using enum Opcode;
  using U = std::make_unsigned_t<T>;
  using Wide = std::conditional_t<std::is_signed_v<T>, S64, U64>;
  constexpr U32 kBits = 8 * sizeof(T);
  if (operation.part == Part::kWide && operation.opcode == kMul)
    return shape.loop<T, T>(
        [](T a, T b) { return static_cast<U64>(Wide{a}) * static_cast<U64>(Wide{b}); });
  switch (operation.part == Part::kLow ? operation.opcode : kFns) {
    case kSetp: return choose_comparison<T>(operation, shape);
    case kAdd: return shape.loop<U, U>(std::plus<U>());
    case kSub: return shape.loop<U, U>(std::minus<U>());
    case kMul: return shape.loop<U, U>(std::multiplies<U>());
    case kMad: return shape.loop<U, U, U>([](U a, U b, U c) { return a * b + c; });
    case kMin: return shape.loop<T, T>([](T a, T b) { return std::min(a, b); });
    case kMax: return shape.loop<T, T>([](T a, T b) { return std::max(a, b); });
    case kAnd: return shape.loop<U, U>(std::bit_and<U>());
    case kOr: return shape.loop<U, U>(std::bit_or<U>());
    case kXor: return shape.loop<U, U>(std::bit_xor<U>());
    case kNot: return shape.loop<U>(std::bit_not<U>());
    case kShl:
      return shape.loop<U, U32>([](U a, U32 b) { return (a << b % kBits) & -U{b < kBits}; });
    case kShr:
      return shape.loop<T, U32>([](T a, U32 b) {
        return (a >> std::min(b, kBits - 1)) & -T{std::is_signed_v<T> || b < kBits};
      });
    default: return nullptr;
  }
}

LaneFunction choose_conversion(const Operation& operation, Shape shape) {
  using enum Type;
  const auto is = [&](Type to, Type from) {
    return operation.type == to && operation.source == from;
  };
  if (is(kS64, kS32) || is(kU64, kS32)) return shape.loop<S32>([](S32 a) { return S64{a}; });
  if (is(kF32, kS32)) return shape.loop<S32>([](S32 a) { return static_cast<float>(a); });
  if (is(kF64, kF32)) return shape.loop<float>([](float a) { return double{a}; });
  if (is(kF32, kF64)) return shape.loop<double>([](double a) { return static_cast<float>(a); });
  if (is(kF32, kF16)) return shape.loop<U32>([](U32 a) { return half_value(a); });
  if (is(kF16, kF32)) return shape.loop<float>([](float a) { return half_bits(a); });
  return nullptr;
}

LaneFunction choose_loop(const Operation& operation, Shape shape) {
  using enum Type;
  const Opcode opcode = operation.opcode;
  const int bits = bits_of(operation.type);
  if (!operation.is_plain() || operation.flushes || operation.is_integral) return nullptr;
  if (opcode == Opcode::kMov && bits == 32) return shape.loop<U32>(std::identity());
  if (opcode == Opcode::kCvt) return choose_conversion(operation, shape);
  if (opcode == Opcode::kSelp && bits < 64)
    return shape.loop<U32, U32, U32>([](U32 a, U32 b, U32 c) { return c != 0 ? a : b; });
  switch (opcode == Opcode::kSet || opcode == Opcode::kSlct ? kB8 : operation.type) {
    case kF16:
    case kF16x2:
      return opcode == Opcode::kMad   ? choose_half<MultiplyAdd, U32, U32, U32>(operation, shape)
             : opcode == Opcode::kAdd ? choose_half<std::plus<>, U32, U32>(operation, shape)
             : opcode == Opcode::kMul ? choose_half<std::multiplies<>, U32, U32>(operation, shape)
                                      : nullptr;
    case kF32: return choose_real<float>(operation, shape);
    case kF64: return choose_real<double>(operation, shape);
    case kPred:
      if (opcode == Opcode::kNot) return shape.loop<U32>([](U32 a) { return ~a & 1; });
      [[fallthrough]];
    case kB32:
    case kU32: return choose_integer<U32>(operation, shape);
    case kS32: return choose_integer<S32>(operation, shape);
    case kB64:
    case kU64: return choose_integer<U64>(operation, shape);
    case kS64: return choose_integer<S64>(operation, shape);
    default: return nullptr;
  }
}

LaneFunction choose(const Operation& operation, std::size_t results, std::size_t sources) {
  const LaneFunction loop = choose_loop(operation, {results, sources});
  return loop != nullptr ? loop : evaluate_lanes;
}

}  // namespace

const SimdLanes* lanes_on_target() {
  static const SimdLanes table = {choose, lanes_that_hold, copy, lanes_with};
  return &table;
}

}  // namespace tvp::gpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tvp::gpu {

HWY_EXPORT(lanes_on_target);

const SimdLanes& simd_lanes() { return *HWY_DYNAMIC_DISPATCH(lanes_on_target)(); }

}  // namespace tvp::gpu
#endif
