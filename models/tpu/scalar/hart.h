#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "support/arithmetic.h"

namespace tvp {

// An exception in the sense of the privileged specification. No handler runs: it ends the run.
struct Trap {
  enum class Cause : std::uint8_t {
    kFetchFault = 1,
    kIllegalInstruction = 2,
    kBreakpoint = 3,
    kLoadMisaligned = 4,
    kLoadFault = 5,
    kStoreMisaligned = 6,
    kStoreFault = 7,
    kEnvironmentCall = 11,
  };
  Cause cause;
  std::uint64_t value;  // the address, or the instruction

  std::string_view description() const;
};

// What a hart reads, writes and hears. Each access may move `cycle` on, and throws a Trap if it
// fails.
class HartMemory {
 public:
  virtual ~HartMemory() = default;
  virtual std::uint16_t fetch(std::uint64_t address) = 0;
  virtual std::uint64_t load(std::uint64_t address, unsigned bytes, Cycles& cycle) = 0;
  virtual void store(std::uint64_t address, unsigned bytes, std::uint64_t value, Cycles& cycle) = 0;
  virtual bool interrupt_is_pending(Cycles cycle) = 0;
  // One that is not enabled never ends the wait.
  virtual void wait_for_interrupt(bool is_enabled, Cycles& cycle) = 0;
};

// An RV64IMAC processor with Zicsr, in machine mode. It is in order: an instruction takes one
// cycle, plus whatever its memory access adds.
class Hart {
 public:
  Hart(HartMemory& memory, std::uint64_t id) : memory_(memory), id_(id) {}

  void reset(std::uint64_t pc, Cycles cycle);
  // Throws Trap, and then leaves pc() at the instruction.
  void step();

  std::uint64_t pc() const { return pc_; }
  std::uint64_t reg(std::size_t index) const { return x_.at(index); }
  Cycles cycle() const { return cycle_; }
  std::uint64_t instructions_retired() const { return retired_; }

 private:
  // Returns rd's new value, if the instruction writes it.
  std::optional<std::uint64_t> execute(std::uint32_t instruction, std::uint64_t& next_pc);
  std::uint64_t load(std::uint32_t instruction, std::uint64_t address);
  std::uint64_t atomic(std::uint32_t instruction, std::uint64_t address, std::uint64_t operand);
  std::uint64_t system(std::uint32_t instruction, std::uint64_t operand, std::uint64_t& next_pc);
  void take_interrupt();
  void write_csr(std::uint32_t number, std::uint64_t value);
  std::optional<std::uint64_t> read_csr(std::uint32_t number) const;

  HartMemory& memory_;
  std::uint64_t id_;
  std::array<std::uint64_t, 32> x_{};
  std::uint64_t pc_ = 0;
  Cycles cycle_ = 0;
  std::uint64_t retired_ = 0;
  std::uint64_t mscratch_ = 0, mstatus_ = 0, mie_ = 0, mtvec_ = 0, mepc_ = 0, mcause_ = 0;
  std::optional<std::uint64_t> reservation_;
};

}  // namespace tvp
