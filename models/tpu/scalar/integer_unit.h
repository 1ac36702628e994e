#pragma once

#include <cstdint>
#include <type_traits>

// The parts of RV64M that C++ has no operator for, on 64-bit and 32-bit numbers.
namespace tvp::riscv {

// The upper half of the product. Each factor is extended as its type says.
template <class A, class B>
constexpr std::uint64_t high_product(A a, B b) {
  __extension__ using Wide = unsigned __int128;
  return static_cast<std::uint64_t>(static_cast<Wide>(a) * static_cast<Wide>(b) >> 64);
}

template <class T>
constexpr T quotient(T a, T b) {
  if (b == 0) return static_cast<T>(-1);
  if (std::is_signed_v<T> && b == static_cast<T>(-1))
    return static_cast<T>(-static_cast<std::make_unsigned_t<T>>(a));
  return a / b;
}

template <class T>
constexpr T remainder(T a, T b) {
  if (b == 0) return a;
  return std::is_signed_v<T> && b == static_cast<T>(-1) ? 0 : a % b;
}

}  // namespace tvp::riscv
