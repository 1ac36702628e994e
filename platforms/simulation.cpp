#include "platforms/simulation.h"

#include "models/tpu/chip.h"
#include "platforms/memory_places.h"
#include "software/driver/driver.h"

namespace tvp {
namespace {

// SystemC's time is 64 bits of picoseconds, about 200 days.
constexpr std::uint64_t kLongestRunSeconds = 10'000'000;

std::string with_layer(const Fault& fault, const Program& program) {
  if (!fault.layer || *fault.layer >= program.layers.size()) return fault.message;
  return fmt::format("layer '{}': {}", program.layers[*fault.layer].name, fault.message);
}

Fault deadlock(const Chip& chip, const Program& program) {
  Fault fault = {Fault::Kind::kDeadlock, "deadlock: nothing can make progress"};
  for (const Fault& wait : chip.describe_waits())
    fault.message += "\n  " + with_layer(wait, program);
  return fault;
}

void watch_progress(Chip& chip, const Program& program, const RunOptions& options) {
  if (!options.on_progress) return;
  chip.context().on_command_done = [&, done = std::uint64_t{0}](std::uint32_t layer,
                                                                std::uint64_t macs) mutable {
    done += macs;
    if (layer >= program.layers.size()) return;
    const double share = program.macs > 0
                             ? static_cast<double>(done) / static_cast<double>(program.macs)
                             : layer / static_cast<double>(program.layers.size());
    options.on_progress(share, program.layers[layer]);
  };
}

}  // namespace

RunResult simulate(const ChipConfig& config, const Program& program,
                   const std::map<std::string, Tensor>& inputs, const RunOptions& options) {
  Chip chip("chip0", config, options.timing_only, options.array_backend, options.probes);
  Driver driver("host");
  sc_core::sc_signal<bool> interrupt("interrupt");
  driver.socket.bind(chip.host_socket());
  driver.interrupt(interrupt);
  chip.interrupt()(interrupt);
  watch_progress(chip, program, options);
  sc_core::sc_start(sc_core::SC_ZERO_TIME);

  driver.load(program, config.cores);
  for (const ProgramTensor& input : program.inputs) {
    if (!input.generated && (input.is_live || !options.timing_only))
      driver.write(input, inputs.at(input.name));
  }
  chip.plan_faults(options.faults, options.fault_seed);
  sc_core::sc_spawn([&] {
    driver.launch(program.entry);
    driver.wait_for_interrupt();
    sc_core::sc_pause();
  });
  const Cycles limit = std::min(options.max_cycles, kLongestRunSeconds * config.clock);
  sc_core::sc_start(chip.context().clock.time_of(limit + 1), sc_core::SC_EXIT_ON_STARVATION);

  RunResult result;
  result.cycles = std::min(driver.run_cycles(), limit);
  const bool is_running = sc_core::sc_pending_activity();
  const bool is_done = driver.status() == isa::ChipStatus::kDone;
  result.dram = chip.finish_memories();
  if (is_done && !options.timing_only) {
    for (const ProgramTensor& output : program.outputs)
      result.outputs.push_back(driver.read(output));
  }
  result.counters = chip.context().counters;
  result.ecc = chip.context().ecc.counts;
  result.fault = chip.fault();
  if (result.fault) {
    result.outputs.clear();
    result.fault->message = with_layer(*result.fault, program);
    if (result.fault->address)
      result.fault->message +=
          "; it arose at " + describe_address(*result.fault->address, config, program);
  } else if (!is_done) {
    result.fault = is_running ? Fault{Fault::Kind::kCycleLimit,
                                      fmt::format("still running after {} cycles", limit)}
                              : deadlock(chip, program);
  }
  return result;
}

}  // namespace tvp
