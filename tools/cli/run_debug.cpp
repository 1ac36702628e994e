#include "tools/cli/run_debug.h"

#include <iostream>

#include "debug/memory_access.h"
#include "support/file_identity.h"
#include "support/input_error.h"
#include "support/input_files.h"

namespace tvp {
namespace {

bool is_in_ram(const MemoryFile& memory) {
  return memory.address >= isa::kProgramRam && memory.address < isa::kVmem;
}

nlohmann::ordered_json hazard_json(const debug::Hazard& hazard) {
  constexpr std::array kNames = {"read_after_write", "write_after_read", "write_after_write",
                                 "never_written"};
  nlohmann::ordered_json json = {{"kind", kNames.at(static_cast<std::size_t>(hazard.kind))},
                                 {"address", hazard.address},
                                 {"unit", hazard.party.unit},
                                 {"pc", hazard.party.pc}};
  if (hazard.other)
    json.update({{"other_unit", hazard.other->unit}, {"other_pc", hazard.other->pc}});
  return json;
}

}  // namespace

RunDebug::RunDebug(const Arguments& arguments, const Platform& platform, const Program& program,
                   const Slice* slice, OutputFiles& files, std::vector<std::string>& notes)
    : program_(program),
      checks_hazards_(arguments.debug.checks_hazards),
      logs_to_standard_error_(!arguments.debug.log.empty() && arguments.debug.log_file.empty()),
      main_(program.symbols.find("main")) {
  const DebugOptions& options = arguments.debug;
  for (const std::string& argument :
       program.firmware ? arguments.workload.inputs : std::vector<std::string>())
    inputs_.push_back(read_memory_input(argument, program, platform.chip, notes));
  if (main_ == nullptr && std::ranges::any_of(inputs_, is_in_ram))
    notes.emplace_back(
        "there is no symbol 'main', so start-up code that clears variables also clears the inputs "
        "in program RAM");
  require(options.dumps.empty() || !arguments.timing_only || program.firmware,
          "--dump needs the values, which --timing-only skips");
  for (const std::string& argument : options.dumps) {
    dumps_.push_back(plan_memory_dump(argument, program, platform.chip));
    require(dumps_.back().file != "-", "only --json takes - for standard output");
    reserve_output(dumps_.back().file);
  }
  const std::vector<int> nodes =
      slice == nullptr ? std::vector{0} : slice->topology.working_nodes();
  for (const std::vector<MemoryFile>* list : {&inputs_, &dumps_}) {
    for (const MemoryFile& memory : *list)
      require(!memory.chip || std::ranges::count(nodes, *memory.chip) > 0,
              "{}: the run has no such chip; see --slice", memory.place);
  }
  require(options.uart_input.empty() || program.firmware,
          "--uart-input is for firmware; a compiled workload does not read the UART");
  if (program.firmware && identity_of("/dev/stdin")) record_input("/dev/stdin");
  if (!options.uart_input.empty()) uart_input_ = map_file(options.uart_input);

  const debug::LogKinds log =
      in_context("--log", [&] { return debug::parse_log_kinds(options.log); });
  if (!program.firmware && !options.gdb_port && !log.any() && !checks_hazards_) return;
  instruments_.emplace(
      program,
      debug::InstrumentOptions{
          .console = arguments.json == "-" ? &std::cerr : &std::cout,
          .input = &std::cin,
          .note = [](const std::string& message) { tell("note", message); },
          .gdb_port = options.gdb_port,
          .log = log,
          .log_output = options.log_file.empty() ? &std::cerr : &files.open(options.log_file),
          .checks_hazards = checks_hazards_,
          .ends_spinning = !options.gdb_port && arguments.max_cycles == kNever});
}

void RunDebug::attach(Chip& chip) {
  chips_.push_back(&chip);
  if (!instruments_) return;
  instruments_->attach(chip);
  if (chips_.size() == 1)
    chip.board().uart().receive(
        {reinterpret_cast<const char*>(uart_input_.data()), uart_input_.size()});
  // First, so that a debugger that stops at main finds the inputs there.
  chip.context().observers.insert(chip.context().observers.begin(), this);
  for (std::uint64_t id = 0; id < chip.context().config.cores; ++id) {
    load_inputs(chip.core(id), false);
    if (main_ != nullptr && std::ranges::any_of(inputs_, is_in_ram))
      starting_.insert(&chip.core(id));
  }
}

void RunDebug::load_inputs(const ScalarCore& core, bool only_ram) const {
  for (const MemoryFile& input : inputs_) {
    const bool is_shared = input.address >= isa::kCoreWindowSize;
    const bool is_for_core =
        is_shared ? core.id() == 0 : input.core.value_or(core.id()) == core.id();
    if (is_for_core && input.chip.value_or(core.chip().number) == core.chip().number &&
        (!only_ram || is_in_ram(input)))
      debug::poke(core.chip(), isa::on_chip(core.id(), input.address), input.contents.span());
  }
}

// Start-up code clears and copies variables, so those are given their inputs again.
void RunDebug::before_instruction(ScalarCore& core) {
  if (main_ != nullptr && core.hart().pc == main_->address && starting_.erase(&core) > 0)
    load_inputs(core, true);
}

void RunDebug::finish(RunResult& result, OutputFiles& files) {
  if (instruments_) instruments_->finish(result.fault);
  require(!logs_to_standard_error_ || std::cerr.good(), "cannot write the log to standard error");
  for (const MemoryFile& dump : dumps_) {
    Chip& chip = **std::ranges::find_if(
        chips_, [&](Chip* one) { return !dump.chip || one->context().number == *dump.chip; });
    Buffer bytes(dump.bytes);
    debug::peek(chip.context(), isa::on_chip(dump.core.value_or(0), dump.address),
                {bytes.data(), bytes.size()}, true);
    if (!result.fault) result.fault = chip.fault();
    files.add(dump.file, [&](std::ostream& out) {
      write_memory_dump(dump, SharedBytes::adopt(std::move(bytes)), out);
    });
  }
  if (!instruments_ || instruments_->hazards().empty()) return;
  const std::size_t count = instruments_->hazards().size();
  std::string message =
      fmt::format("{}{} hazard{}", count == debug::HazardChecker::kMostHazards ? "at least " : "",
                  count, count == 1 ? "" : "s");
  for (const debug::Hazard& hazard : instruments_->hazards()) message += "\n  " + hazard.message;
  if (!result.fault) result.fault = {Fault::Kind::kHazard, ""};
  result.fault->message += (result.fault->message.empty() ? "" : "\nand ") + message;
  result.outputs.clear();
}

void RunDebug::add_to_report(const RunResult& result, nlohmann::ordered_json& json,
                             std::string& text) const {
  if (program_.firmware) {
    const std::optional<std::int64_t> status = result.fault ? result.fault->exit_status : 0;
    json["exit_status"] = status ? nlohmann::ordered_json(*status) : nullptr;
    json["console"] = instruments_->console().kept();
  }
  if (!checks_hazards_) return;
  json["hazards"] = nlohmann::ordered_json::array();
  for (const debug::Hazard& hazard : instruments_->hazards())
    json["hazards"].push_back(hazard_json(hazard));
  if (!text.empty()) text += "no hazards\n";
}

}  // namespace tvp
