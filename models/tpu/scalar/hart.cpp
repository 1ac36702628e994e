#include "models/tpu/scalar/hart.h"

#include <algorithm>

#include "models/tpu/scalar/compressed.h"
#include "models/tpu/scalar/integer_unit.h"

namespace tvp {
namespace {

using namespace riscv;
using Cause = Trap::Cause;

enum Csr : std::uint16_t {
  kMstatus = 0x300,
  kMisa = 0x301,
  kMie = 0x304,
  kMtvec = 0x305,
  kMscratch = 0x340,
  kMepc = 0x341,
  kMcause = 0x342,
  kMtval = 0x343,
  kMip = 0x344,
  kMcycle = 0xB00,
  kMinstret = 0xB02,
  kCycle = 0xC00,
  kInstret = 0xC02,
  kMvendorid = 0xF11,
  kMarchid = 0xF12,
  kMimpid = 0xF13,
  kMhartid = 0xF14,
};
constexpr std::uint64_t kRv64Imac = 0x8000'0000'0000'1105;

constexpr Word kMret = 0x30200073;
constexpr Word kWfi = 0x10500073;
constexpr std::uint64_t kExternalInterrupt = 11;
// In mstatus: MIE, MPIE, and MPP, which is always machine mode.
constexpr std::uint64_t kEnabled = bit(3);
constexpr std::uint64_t kWasEnabled = bit(7);
constexpr std::uint64_t kWasMachineMode = bit(11) | bit(12);

enum Atomic : std::uint8_t {
  kAmoAdd = 0x00,
  kAmoSwap = 0x01,
  kLoadReserved = 0x02,
  kStoreConditional = 0x03,
  kAmoXor = 0x04,
  kAmoOr = 0x08,
  kAmoAnd = 0x0C,
  kAmoMin = 0x10,
  kAmoMax = 0x14,
  kAmoMinu = 0x18,
  kAmoMaxu = 0x1C,
};

void legal_if(bool condition, Word instruction) {
  if (!condition) throw Trap{Cause::kIllegalInstruction, instruction};
}

std::uint64_t extend(std::uint64_t value, int bits) {
  return static_cast<std::uint64_t>(sign_extend(value, bits));
}

Word funct3_of(Word instruction) { return field(instruction, 14, 12); }

std::uint64_t operate(Word instruction, std::uint64_t a, std::uint64_t b) {
  const Word opcode = field(instruction, 6, 0);
  const Word funct3 = funct3_of(instruction);
  const bool word = opcode == kOp32 || opcode == kOpImm32;
  const bool immediate = opcode == kOpImm || opcode == kOpImm32;
  const bool shifts = funct3 == kSll || funct3 == kSrl;
  Word funct7 = field(instruction, 31, 25);
  if (immediate && !shifts) funct7 = 0;
  if (immediate && !word) funct7 &= ~1U;  // the sixth bit of the shift amount

  if (!immediate && funct7 == kMulDivFunct7) {
    if (!word) return multiply_or_divide(funct3, a, b);
    legal_if(funct3 == kMul || funct3 >= kDiv, instruction);
    return extend(multiply_or_divide(funct3, static_cast<Word>(a), static_cast<Word>(b)), 32);
  }
  const bool alternate = funct7 == kAlternateFunct7;
  legal_if(funct7 == 0 || (alternate && (funct3 == kAdd || funct3 == kSrl)), instruction);
  if (!word) return alu(funct3, alternate, a, b);
  legal_if(funct3 == kAdd || shifts, instruction);
  return extend(alu(funct3, alternate, static_cast<Word>(a), static_cast<Word>(b)), 32);
}

bool branches(Word instruction, std::uint64_t a, std::uint64_t b) {
  switch (funct3_of(instruction)) {
    case kEq: return a == b;
    case kNe: return a != b;
    case kLt: return sign_extend(a, 64) < sign_extend(b, 64);
    case kGe: return sign_extend(a, 64) >= sign_extend(b, 64);
    case kLtu: return a < b;
    case kGeu: return a >= b;
    default: throw Trap{Cause::kIllegalInstruction, instruction};
  }
}

// Both values are sign-extended, which keeps the unsigned order of 32-bit ones too.
std::uint64_t combine(Word function, std::uint64_t old, std::uint64_t operand) {
  const bool is_less = sign_extend(old, 64) < sign_extend(operand, 64);
  switch (function) {
    case kAmoAdd: return old + operand;
    case kAmoXor: return old ^ operand;
    case kAmoOr: return old | operand;
    case kAmoAnd: return old & operand;
    case kAmoMin: return is_less ? old : operand;
    case kAmoMax: return is_less ? operand : old;
    case kAmoMinu: return std::min(old, operand);
    case kAmoMaxu: return std::max(old, operand);
    default: return operand;
  }
}

}  // namespace

std::string_view Trap::description() const {
  switch (cause) {
    case Cause::kFetchFault: return "cannot fetch from address";
    case Cause::kIllegalInstruction: return "illegal instruction";
    case Cause::kBreakpoint: return "ebreak at address";
    case Cause::kLoadMisaligned: return "misaligned atomic load from address";
    case Cause::kLoadFault: return "cannot load from address";
    case Cause::kStoreMisaligned: return "misaligned atomic store to address";
    case Cause::kStoreFault: return "cannot store to address";
    default: return "ecall at address";
  }
}

void Hart::reset(std::uint64_t pc, Cycles cycle) {
  x_ = {};
  pc_ = pc;
  cycle_ = cycle;
  reservation_.reset();
}

void Hart::take_interrupt() {
  mepc_ = pc_;
  mcause_ = bit(63) | kExternalInterrupt;
  mstatus_ = kWasEnabled;
  const bool is_vectored = (mtvec_ & 1) != 0;
  pc_ = (mtvec_ & ~std::uint64_t{3}) + (is_vectored ? 4 * kExternalInterrupt : 0);
}

void Hart::step() {
  if (mie_ != 0 && (mstatus_ & kEnabled) != 0 && memory_.interrupt_is_pending(cycle_))
    take_interrupt();
  Word instruction = memory_.fetch(pc_);
  std::uint64_t next_pc = pc_ + 2;
  if ((instruction & 3) == 3) {
    instruction |= Word{memory_.fetch(next_pc)} << 16;
    next_pc += 2;
  } else {
    const Word expanded = expand_compressed(static_cast<std::uint16_t>(instruction));
    legal_if(expanded != 0, instruction);
    instruction = expanded;
  }
  if (const std::optional<std::uint64_t> result = execute(instruction, next_pc)) {
    x_[field(instruction, 11, 7)] = *result;
    x_[0] = 0;
  }
  pc_ = next_pc;
  ++cycle_;
  ++retired_;
}

std::optional<std::uint64_t> Hart::execute(Word instruction, std::uint64_t& next_pc) {
  const auto bits = [&](int high, int low, int to) { return field(instruction, high, low, to); };
  const std::uint64_t a = x_[bits(19, 15, 0)];
  const std::uint64_t b = x_[bits(24, 20, 0)];
  const std::uint64_t immediate = extend(instruction >> 20, 12);
  const std::uint64_t link = next_pc;
  switch (bits(6, 0, 0)) {
    case kLui: return extend(bits(31, 12, 12), 32);
    case kAuipc: return pc_ + extend(bits(31, 12, 12), 32);
    case kOp:
    case kOp32: return operate(instruction, a, b);
    case kOpImm:
    case kOpImm32: return operate(instruction, a, immediate);
    case kJal:
      next_pc =
          pc_ +
          extend(bits(31, 31, 20) | bits(30, 21, 1) | bits(20, 20, 11) | bits(19, 12, 12), 21);
      return link;
    case kJalr:
      legal_if(funct3_of(instruction) == 0, instruction);
      next_pc = (a + immediate) & ~std::uint64_t{1};
      return link;
    case kBranch:
      if (branches(instruction, a, b)) {
        next_pc =
            pc_ + extend(bits(31, 31, 12) | bits(30, 25, 5) | bits(11, 8, 1) | bits(7, 7, 11), 13);
      }
      return std::nullopt;
    case kLoad: return load(instruction, a + immediate);
    case kStore:
      legal_if(funct3_of(instruction) <= kDouble, instruction);
      memory_.store(a + extend(bits(31, 25, 5) | bits(11, 7, 0), 12), 1U << funct3_of(instruction),
                    b, cycle_);
      return std::nullopt;
    case kAmo: return atomic(instruction, a, b);
    case kMiscMem:  // with no caches and no reordering, fence and fence.i have nothing to do
      legal_if(funct3_of(instruction) <= 1, instruction);
      return std::nullopt;
    case kSystem: return system(instruction, a, next_pc);
    default: throw Trap{Cause::kIllegalInstruction, instruction};
  }
}

std::uint64_t Hart::load(Word instruction, std::uint64_t address) {
  const Word funct3 = funct3_of(instruction);
  legal_if(funct3 != 7, instruction);
  const std::uint64_t value = memory_.load(address, 1U << (funct3 & 3), cycle_);
  return funct3 <= kDouble ? extend(value, 8 << funct3) : value;
}

std::uint64_t Hart::atomic(Word instruction, std::uint64_t address, std::uint64_t operand) {
  const Word funct3 = funct3_of(instruction);
  const Word function = field(instruction, 31, 27);
  legal_if(funct3 == kWord || funct3 == kDouble, instruction);
  legal_if(function <= kStoreConditional || function % 4 == 0, instruction);
  legal_if(function != kLoadReserved || field(instruction, 24, 20) == 0, instruction);
  const unsigned bytes = 1U << funct3;
  if (address % bytes != 0) {
    throw Trap{function == kLoadReserved ? Cause::kLoadMisaligned : Cause::kStoreMisaligned,
               address};
  }

  if (function == kStoreConditional) {
    const bool holds = reservation_ == address;
    reservation_.reset();
    if (holds) memory_.store(address, bytes, operand, cycle_);
    return holds ? 0 : 1;
  }
  const std::uint64_t old = load(instruction, address);
  if (function == kLoadReserved) {
    reservation_ = address;
  } else {
    memory_.store(address, bytes, combine(function, old, extend(operand, 8 << funct3)), cycle_);
  }
  return old;
}

std::optional<std::uint64_t> Hart::read_csr(Word number) const {
  switch (number) {
    case kMstatus: return mstatus_ | kWasMachineMode;
    case kMisa: return kRv64Imac;
    case kMie: return mie_;
    case kMtvec: return mtvec_;
    case kMepc: return mepc_;
    case kMcause: return mcause_;
    case kMvendorid:
    case kMarchid:
    case kMimpid:
    case kMtval: return 0;
    case kMip: return memory_.interrupt_is_pending(cycle_) ? bit(kExternalInterrupt) : 0;
    case kMscratch: return mscratch_;
    case kMcycle:
    case kCycle: return cycle_;
    case kMinstret:
    case kInstret: return retired_;
    case kMhartid: return id_;
    default: return std::nullopt;
  }
}

// Bits and registers that are not here ignore a write.
void Hart::write_csr(Word number, std::uint64_t value) {
  if (number == kMstatus) mstatus_ = value & (kEnabled | kWasEnabled);
  if (number == kMie) mie_ = value & bit(kExternalInterrupt);
  if (number == kMtvec) mtvec_ = value & ~bit(1);
  if (number == kMscratch) mscratch_ = value;
  if (number == kMepc) mepc_ = value & ~bit(0);
  if (number == kMcause) mcause_ = value;
}

std::uint64_t Hart::system(Word instruction, std::uint64_t operand, std::uint64_t& next_pc) {
  if (instruction == kMret) {
    mstatus_ = kWasEnabled | ((mstatus_ & kWasEnabled) != 0 ? kEnabled : 0);
    next_pc = mepc_;
    return 0;
  }
  if (instruction == kWfi) {
    memory_.wait_for_interrupt(mie_ != 0, cycle_);
    return 0;
  }
  if (instruction == kEcall) throw Trap{Cause::kEnvironmentCall, pc_};
  if (instruction == kEbreak) throw Trap{Cause::kBreakpoint, pc_};

  enum Access : std::uint8_t { kWrite = 1, kSet = 2, kClear = 3 };
  const Word access = funct3_of(instruction) & 3;
  const Word source = field(instruction, 19, 15);
  const Word number = instruction >> 20;
  const std::optional<std::uint64_t> old = read_csr(number);
  if (access == 0 || !old) throw Trap{Cause::kIllegalInstruction, instruction};
  if (funct3_of(instruction) > 3) operand = source;
  if (access == kWrite || source != 0) {
    legal_if(number >> 10 != 3, instruction);  // read-only
    write_csr(number, access == kWrite ? operand
                      : access == kSet ? *old | operand
                                       : *old & ~operand);
  }
  return *old;
}

}  // namespace tvp
