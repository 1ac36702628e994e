#pragma once

#include <set>

#include "debug/instruments.h"
#include "platforms/simulation.h"
#include "runtime/workload/memory_files.h"
#include "tools/cli/commands.h"

namespace tvp {

// The part of `run` for those who write programs: the console, memory files, GDB, logs and hazards.
class RunDebug : private Observer {
 public:
  // Throws InputError.
  RunDebug(const Arguments& arguments, const Platform& platform, const Program& program,
           const Slice* slice, OutputFiles& files, std::vector<std::string>& notes);

  void attach(Chip& chip);
  // After the run: stages the dumps, and makes hazards a fault.
  void finish(RunResult& result, OutputFiles& files);
  void add_to_report(const RunResult& result, nlohmann::ordered_json& json,
                     std::string& text) const;

 private:
  bool follows(const ScalarCore& core) const override { return starting_.contains(&core); }
  void before_instruction(ScalarCore& core) override;
  void load_inputs(const ScalarCore& core, bool only_ram) const;

  const Program& program_;
  bool checks_hazards_;
  bool logs_to_standard_error_;
  std::vector<MemoryFile> inputs_, dumps_;
  SharedBytes uart_input_;
  std::optional<debug::Instruments> instruments_;
  std::vector<Chip*> chips_;
  std::set<const ScalarCore*> starting_;  // that have yet to reach main
  const Symbol* main_;
};

}  // namespace tvp
