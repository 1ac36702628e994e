#pragma once

#include <optional>
#include <ostream>
#include <string>

#include "models/tpu/observer.h"
#include "support/arithmetic.h"

namespace tvp::debug {

struct LogKinds {
  bool instructions = false, registers = false, commands = false, interrupts = false;

  bool any() const { return instructions || registers || commands || interrupts; }
};

// Reads a list such as "insn,mmio". Throws InputError.
LogKinds parse_log_kinds(std::string_view text);

// Writes a line for each event, in the order of simulated time.
class EventLog : public Observer {
 public:
  EventLog(const LogKinds& kinds, std::ostream& out) : kinds_(kinds), out_(out) {}

 private:
  bool follows(const ScalarCore& /*core*/) const override { return kinds_.instructions; }
  void before_instruction(ScalarCore& core) override;
  void before_access(ScalarCore& core, const MemoryAccess& access) override;
  void after_access(ScalarCore& core, const MemoryAccess& access) override;
  void on_trap(ScalarCore& core, const Trap& trap) override;
  void on_push(const CommandUnit& unit, const Job& job) override;
  void on_start(const CommandUnit& unit, const Job& job) override {
    command_line(unit, job, "start");
  }
  void on_complete(const CommandUnit& unit, const Job& job) override {
    command_line(unit, job, "done");
  }
  void on_drop(const ChipContext& chip, std::uint64_t core, std::uint64_t pc,
               std::string_view reason) override;
  void on_interrupt_source(const ChipContext& chip, std::uint64_t source, bool level) override;

  struct Origin {
    std::uint64_t core, pc;
  };
  void line(const ChipContext& chip, std::optional<Origin> origin, std::string_view kind,
            std::string_view text);
  void core_line(ScalarCore& core, std::string_view kind, std::string_view text);
  void command_line(const CommandUnit& unit, const Job& job, std::string_view step,
                    std::string_view details = "");

  LogKinds kinds_;
  std::ostream& out_;
};

}  // namespace tvp::debug
