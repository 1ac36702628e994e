#include <algorithm>
#include <ranges>

#include "models/gpu/ptx/routine.h"
#include "support/input_error.h"
#include "support/text.h"

namespace tvp::gpu {
namespace {

constexpr std::uint64_t kCodeLineBytes = 128;
constexpr std::uint64_t kMostRows = 8192;
constexpr std::size_t kMostFunctions = 1024;
constexpr std::uint64_t kMostLocalBytes = 512 * kKiB;
// The stack pointer, and one that NVIDIA's assembler keeps for itself.
constexpr std::uint64_t kReservedRegisters = 2;

using Routines = std::map<std::uint32_t, Routine>;  // by the function's number

std::set<std::uint32_t> reached_from(const Routines& routines, std::uint32_t start) {
  std::set<std::uint32_t> reached;
  for (std::vector<std::uint32_t> open = {start}; !open.empty();) {
    const Routine& routine = routines.at(open.back());
    open.pop_back();
    std::ranges::copy_if(routine.callees, std::back_inserter(open),
                         [&](std::uint32_t callee) { return reached.insert(callee).second; });
  }
  return reached;
}

void set_timings(Routine& routine, const Linkage& linkage) {
  for (Instruction& instruction : routine.blocks | std::views::join) {
    const auto factor =
        instruction.reads.size() > 1 ? linkage.literal_in(instruction.reads[1]) : std::nullopt;
    instruction.timing = timing_of(instruction, factor, linkage.config, linkage.options.clock);
  }
}

// What a function needs, with those that it calls.
struct Needs {
  std::uint64_t registers = 0, local_bytes = 0;
};

class Assembler {
 public:
  Assembler(Linkage& linkage, Routines& routines) : linkage_(linkage), routines_(routines) {}

  Needs prepare(std::uint32_t number, bool is_entry) {
    if (!needs_.emplace(number, Needs()).second) return needs_.at(number);
    Routine& routine = routines_.at(number);
    const bool may_recur = reached_from(routines_, number).contains(number);
    propagate_constants(routine);
    plan_reconvergence(routine, is_entry);
    const Pressure pressure = fit_registers(routine, may_recur);
    routine.frame_bytes = round_up(routine.frame_bytes, linkage_.frame_align);
    linkage_.set_constant(routine.frame_row, routine.frame_bytes);
    Needs needs = {pressure.most, may_recur ? round_up(linkage_.options.stack_bytes, 16) : 0};
    for (const std::uint32_t callee : routine.callees) {
      const Needs inner = prepare(callee, false);
      needs.registers = std::max(needs.registers, pressure.at_calls + inner.registers);
      needs.local_bytes = std::max(needs.local_bytes, inner.local_bytes);
    }
    needs.local_bytes += routine.frame_bytes;
    return needs_[number] = needs;
  }

  void link(std::uint32_t entry) {
    Kernel& kernel = linkage_.kernel;
    kernel.rows = kFirstArgumentRow + linkage_.argument_rows;
    std::vector<std::uint32_t> starts(linkage_.image.module.functions.size(), kNowhere);
    append(entry, starts);
    for (const auto& [number, routine] : routines_) {
      if (number != entry) append(number, starts);
    }
    std::uint64_t address = 0;
    for (Instruction& instruction : kernel.code) {
      instruction.code_line = static_cast<std::uint32_t>(address / kCodeLineBytes);
      address += instruction.timing.slots * linkage_.config.instruction_bytes;
      if (instruction.kind == Kind::kLanes)
        instruction.function = simd_lanes().choose(instruction.operation, instruction.writes.size(),
                                                   instruction.sources());
      if (instruction.kind != Kind::kCall) continue;
      instruction.targets =
          instruction.reads.empty() ? std::vector{starts[instruction.targets[0]]} : starts;
      if (!instruction.reads.empty()) instruction.targets[entry] = kNowhere;
    }
  }

 private:
  // Starting loads early is given up before anything is spilled for it.
  Pressure fit_registers(Routine& routine, bool may_recur) {
    const std::uint64_t limit = linkage_.options.most_registers - kReservedRegisters;
    set_timings(routine, linkage_);
    Routine scheduled = routine;
    schedule(scheduled);
    if (pressure_of(scheduled).most <= limit) routine = std::move(scheduled);
    linkage_.kernel.spilled_registers += spill(routine, limit, may_recur, linkage_);
    set_timings(routine, linkage_);
    return pressure_of(routine);
  }

  void append(std::uint32_t number, std::vector<std::uint32_t>& starts) {
    Kernel& kernel = linkage_.kernel;
    Routine& routine = routines_.at(number);
    kernel.rows = allocate_rows(routine, static_cast<Row>(kernel.rows));
    std::vector places = {starts[number] = static_cast<std::uint32_t>(kernel.code.size())};
    for (const BasicBlock& block : routine.blocks) places.push_back(places.back() + block.size());
    for (BasicBlock& block : routine.blocks) {
      if (linkage_.config.issue.is_static) encode_stalls(block);
      for (Instruction& instruction : block) {
        if (instruction.kind == Kind::kBranch) {
          for (std::uint32_t& target : instruction.targets) target = places[target];
          if (instruction.rejoin != kNowhere) instruction.rejoin = places[instruction.rejoin];
        }
        kernel.code.push_back(std::move(instruction));
      }
    }
  }

  Linkage& linkage_;
  Routines& routines_;
  std::map<std::uint32_t, Needs> needs_;
};

}  // namespace

Row Linkage::new_constant() {
  kernel.constants.push_back(0);
  return kConstantRow + static_cast<Row>(kernel.constants.size() - 1);
}

Row Linkage::literal(std::uint32_t value) {
  if (!literals_.contains(value)) set_constant(literals_[value] = new_constant(), value);
  return literals_.at(value);
}

std::optional<std::uint32_t> Linkage::literal_in(Row row) const {
  if (!is_constant(row)) return std::nullopt;
  const auto found = literals_.find(kernel.constants[row - kConstantRow]);
  return found != literals_.end() && found->second == row ? std::optional(found->first)
                                                          : std::nullopt;
}

Row Linkage::parameter_word(std::uint64_t offset) {
  if (!kernel.parameter_words.contains(offset)) kernel.parameter_words[offset] = new_constant();
  return kernel.parameter_words.at(offset);
}

Row Linkage::shared_address(const Variable& variable) {
  if (shared_.contains(&variable)) return shared_.at(&variable);
  const Row row = shared_[&variable] = new_constant();
  if (variable.elements == 0) return row;
  kernel.shared_bytes = round_up(kernel.shared_bytes, variable.align);
  set_constant(row, kernel.shared_bytes);
  kernel.shared_bytes += variable.bytes();
  return row;
}

void Linkage::place_dynamic_shared() {
  for (const auto& [variable, row] : shared_) {
    if (variable->elements == 0)
      kernel.shared_bytes =
          round_up(kernel.shared_bytes, std::max<std::uint64_t>(16, variable->align));
  }
  for (const auto& [variable, row] : shared_) {
    if (variable->elements == 0) set_constant(row, kernel.shared_bytes);
  }
}

std::string Kernel::place_of(const Instruction& instruction) const {
  return fmt::format("{}:{}: {}", file, instruction.line, instruction.text);
}

Kernel decode_kernel(const ModuleImage& image, const Function& entry, const GpuConfig& config,
                     const KernelOptions& options) {
  Linkage linkage(image, config, options);
  Kernel& kernel = linkage.kernel;
  kernel.name = entry.name;
  kernel.file = image.module.file;
  const std::string place = fmt::format("{}:{}: {}", kernel.file, entry.line, entry.name);
  for (const Variable& variable : entry.parameters) {
    kernel.parameters.push_back({variable, round_up(kernel.parameter_bytes, variable.align)});
    kernel.parameter_bytes = kernel.parameters.back().offset + variable.bytes();
  }
  require(kernel.parameter_bytes <= 32 * kKiB, "{}: parameters may take 32 KiB", place);

  const std::uint32_t number = image.functions.at(entry.name);
  Routines routines;
  for (std::vector<std::uint32_t> open = {number}; !open.empty();) {
    const std::uint32_t next = open.back();
    open.pop_back();
    if (routines.contains(next)) continue;
    require(routines.size() < kMostFunctions, "{}: a kernel may call {} functions", place,
            kMostFunctions);
    const Routine& routine = routines[next] = lower(image.module.functions[next], linkage);
    open.insert(open.end(), routine.callees.begin(), routine.callees.end());
  }
  linkage.place_dynamic_shared();

  Assembler assembler(linkage, routines);
  const Needs needs = in_context(place, [&] { return assembler.prepare(number, true); });
  kernel.registers = std::min(needs.registers + kReservedRegisters, options.most_registers);
  kernel.local_bytes = needs.local_bytes;
  require(kernel.local_bytes <= kMostLocalBytes,
          "{}: a thread may have {} of local memory, and this needs {}", place,
          format_bytes(kMostLocalBytes), format_bytes(kernel.local_bytes));
  assembler.link(number);
  require(kernel.rows <= kMostRows, "{}: its functions keep more than {} values in registers",
          place, kMostRows);
  return std::move(kernel);
}

}  // namespace tvp::gpu
