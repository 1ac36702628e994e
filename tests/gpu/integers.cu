// Integer code whose results C++ defines, so that the host's compiler is a reference for it.
#include <cstdint>

#ifdef __CUDACC__
#define DEVICE __device__
#define CONSTANT __constant__
#else
#define DEVICE
#define CONSTANT
#endif
#define CALLED DEVICE __attribute__((noinline))

using U128 = unsigned __int128;
constexpr int kResults = 32;

struct __attribute__((packed)) Packed {
  char tag;
  const int* number;
  short step;
};

struct Link {
  const Link* next;
  int value;
};

struct Mixed {
  signed char small;
  unsigned short medium;
  long long wide;
  int bits : 5;
};

DEVICE int numbers[4] = {10, -20, 30, -40};
CONSTANT signed char weights[2][3] = {{-1}, {2, -3}};
DEVICE Packed packed[2] = {{1, &numbers[1], -2}, {2, numbers + 3, 5}};
DEVICE Link last = {nullptr, 5};
DEVICE Link links[2] = {{&last, 3}, {&last, 4}};

CALLED Mixed changed(Mixed given, int index) {
  reinterpret_cast<signed char*>(&given)[index % 2 * 2] -= 100;
  given.wide += given.small * given.bits;
  return given;
}

CALLED std::uint64_t fill(std::uint32_t* words, int count, std::uint64_t seed) {
  for (std::uint32_t* word = words + count; word > words;) *--word = seed++;
  return reinterpret_cast<std::uintptr_t>(words) % 128;
}

CALLED std::uint64_t aligned_frame(std::uint64_t seed) {
  alignas(128) std::uint32_t words[8];
  return fill(words, 8, seed) + words[seed % 8];
}

CALLED int recurse(int n) { return n < 2 ? n : recurse(n - 1) - 3 * recurse(n - 2); }
CALLED int twice(int n) { return 2 * n; }

DEVICE void compute(const std::uint64_t* in, std::uint64_t* out) {
  const U128 a = U128{in[1]} << 64 | in[0], b = (U128{in[3]} << 64 | in[2]) | 2;
  const auto signed_a = static_cast<__int128>(a), signed_b = static_cast<__int128>(b);
  const U128 wide[] = {
      a / b,         a % b, U128(signed_a / signed_b), U128(signed_a % signed_b),
      a * b - a + b, -a,    a << in[2] % 128,          U128(signed_a >> in[2] % 128)};
  for (const U128 value : wide) {
    *out++ = static_cast<std::uint64_t>(value);
    *out++ = static_cast<std::uint64_t>(value >> 64);
  }
  *out++ = (a < b) + 2 * (signed_a < signed_b);
  const double real = static_cast<double>(signed_a);
  __builtin_memcpy(out++, &real, sizeof real);
  *out++ = static_cast<std::uint64_t>(static_cast<U128>(static_cast<double>(a >> 1)) >> 60);

  const std::uint64_t x = in[0], y = in[2] | 2;
  *out++ = static_cast<std::int8_t>(x) * static_cast<std::uint16_t>(y) / 7;
  *out++ = static_cast<std::int16_t>(x) % static_cast<std::int8_t>(y);
  *out++ = static_cast<std::int64_t>(x) / 1000003 + (x >> y % 64 | x << -y % 64);
  *out++ = reinterpret_cast<const std::int8_t*>(in)[x % 32];
  *out++ = reinterpret_cast<const std::int16_t*>(in)[x % 16];
  *out++ = *packed[x % 2].number * packed[x % 2].step;
  *out++ = links[x % 2].next->value * links[y % 2].value + weights[x % 2][y % 3];
  const Mixed mixed = changed({static_cast<signed char>(x), static_cast<unsigned short>(y),
                               static_cast<long long>(x >> 2), static_cast<int>(y % 32) - 16},
                              x % 2);
  *out++ = mixed.small + mixed.medium;
  *out++ = mixed.wide;
  std::uint32_t odd_frame[3];
  fill(odd_frame, 3, x);
  *out++ = odd_frame[y % 3];
  *out++ = aligned_frame(x);
  *out++ = (x % 3 == 0 ? twice : recurse)(y % 7);
  *out++ = x % y;
}

#ifdef __CUDACC__
extern "C" __global__ void integers(const std::uint64_t* in, std::uint64_t* out) {
  compute(in + 4 * threadIdx.x, out + kResults * threadIdx.x);
}
#else
extern "C" void integers(const std::uint64_t* in, std::uint64_t* out, int count) {
  for (int i = 0; i < count; ++i) compute(in + 4 * i, out + kResults * i);
}
#endif
