#pragma once

#include <cstdint>
#include <string_view>

namespace tvp::riscv {

// clang-format off
enum class Op : std::uint8_t {
  kIllegal, kLui, kAuipc, kJal, kJalr, kBeq, kBne, kBlt, kBge, kBltu, kBgeu, kLb, kLh, kLw, kLd,
  kLbu, kLhu, kLwu, kSb, kSh, kSw, kSd, kAddi, kSlti, kSltiu, kXori, kOri, kAndi, kSlli, kSrli,
  kSrai, kAddiw, kSlliw, kSrliw, kSraiw, kAdd, kSub, kSll, kSlt, kSltu, kXor, kSrl, kSra, kOr,
  kAnd, kMul, kMulh, kMulhsu, kMulhu, kDiv, kDivu, kRem, kRemu, kAddw, kSubw, kSllw, kSrlw, kSraw,
  kMulw, kDivw, kDivuw, kRemw, kRemuw, kFence, kFenceI, kLr, kSc, kAmoswap, kAmoadd, kAmoxor,
  kAmoand, kAmoor, kAmomin, kAmomax, kAmominu, kAmomaxu, kCsrrw, kCsrrs, kCsrrc, kCsrrwi, kCsrrsi,
  kCsrrci, kEcall, kEbreak, kMret, kWfi,
};
// clang-format on

// Which operands an instruction has, and how they are written.
enum class Form : std::uint8_t {
  kBare,
  kRegisters,
  kImmediate,
  kShift,
  kLoad,
  kStore,
  kBranch,
  kUpper,
  kJump,
  kAtomic,
  kCsr,
  kCsrImmediate
};

// Results for x0 go to this register, which nothing reads.
inline constexpr std::uint8_t kDiscarded = 32;

// A compressed instruction appears as the one that it stands for.
struct alignas(16) Instruction {
  std::uint32_t bits;      // as fetched, so perhaps with half of the next instruction
  std::int32_t immediate;  // or a CSR's number, or the bytes of an atomic access
  Op op;
  std::uint8_t rd, rs1, rs2;
  std::uint8_t length;

  std::uint32_t own_bits() const { return length == 4 ? bits : bits & 0xFFFF; }
};

Instruction decode(std::uint32_t bits);
std::string_view name_of(Op op);
Form form_of(Op op);

}  // namespace tvp::riscv
