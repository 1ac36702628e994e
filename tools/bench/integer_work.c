// Integer work for the scalar core and for QEMU alike: a sieve, a sort, a CRC and a matrix product.
// It needs no library, and prints its checksum and exits by semihosting.

#include <stdint.h>

enum { ROUNDS = 400, NUMBERS = 32768, KEYS = 2048, SIDE = 24 };

static uint8_t is_composite[NUMBERS];
static uint32_t keys[KEYS], a[SIDE][SIDE], b[SIDE][SIDE];
__attribute__((used)) static uint64_t stack[1024];

static uint32_t count_primes(void) {
  uint32_t count = 0;
  for (int i = 2; i < NUMBERS; ++i) {
    if (!is_composite[i]) {
      ++count;
      for (int multiple = 2 * i; multiple < NUMBERS; multiple += i) is_composite[multiple] = 1;
    }
    is_composite[i] = 0;
  }
  return count;
}

static void sort(uint32_t* first, uint32_t* last) {
  if (first >= last) return;
  uint32_t* border = first;
  for (uint32_t* key = first; key <= last; ++key) {
    const uint32_t value = *key;
    if (value > *last) continue;
    *key = *border;
    *border++ = value;
  }
  sort(first, border - 2);
  sort(border, last);
}

static uint32_t crc_of_keys(uint32_t crc) {
  for (int i = 0; i < KEYS; ++i) {
    crc ^= keys[i];
    for (int bit = 0; bit < 8; ++bit) crc = crc >> 1 ^ (crc & 1 ? 0xEDB88320 : 0);
  }
  return crc;
}

static uint32_t multiply(uint32_t seed) {
  for (int i = 0; i < SIDE * SIDE; ++i) a[i / SIDE][i % SIDE] = keys[i] % (seed | 1);
  for (int row = 0; row < SIDE; ++row) {
    for (int column = 0; column < SIDE; ++column) {
      for (int k = 0; k < SIDE; ++k) b[row][column] += a[row][k] * a[k][column];
    }
  }
  return b[seed % SIDE][0];
}

__attribute__((noinline)) static void call_host(uint64_t operation, const void* parameter) {
  register uint64_t a0 __asm__("a0") = operation;
  register const void* a1 __asm__("a1") = parameter;
  __asm__ volatile(
      ".option push; .option norvc; slli x0, x0, 31; ebreak; srai x0, x0, 7; .option pop"
      : "+r"(a0)
      : "r"(a1)
      : "memory");
}

__attribute__((used)) static void work(void) {
  uint32_t state = 1;
  for (int round = 0; round < ROUNDS; ++round) {
    for (int i = 0; i < KEYS; ++i) keys[i] = state = 1664525 * state + 1013904223;
    sort(keys, keys + KEYS - 1);
    state += multiply(crc_of_keys(count_primes()));
  }
  static char text[9];
  for (int digit = 0; digit < 8; ++digit) text[digit] = "0123456789abcdef"[state >> 4 * digit & 15];
  enum { WRITE_TEXT = 0x04, EXIT = 0x18 };
  static const uint64_t success[] = {0x20026, 0};
  call_host(WRITE_TEXT, text);
  call_host(EXIT, success);
}

__asm__(".globl _start; _start: la sp, stack + 8192; j work");
