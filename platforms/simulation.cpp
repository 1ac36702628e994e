#include "platforms/simulation.h"

#include <deque>
#include <ranges>

#include "models/tpu/chip.h"
#include "platforms/memory_places.h"
#include "runtime/driver/slice_host.h"
#include "support/huge_heap.h"
#include "support/stopwatch.h"

namespace tvp {
namespace {

// SystemC's time is 64 bits of picoseconds, about 200 days.
constexpr std::uint64_t kLongestRunSeconds = 10'000'000;

std::string with_layer(const Fault& fault, const Program& program) {
  if (!fault.layer || *fault.layer >= program.layers.size()) return fault.message;
  return fmt::format("layer '{}': {}", program.layers[*fault.layer].name, fault.message);
}

// The chips, the fabric between them, and their host.
struct Machine {
  Machine(const ChipConfig& config, const RunOptions& options) : host("host"), clock(config.clock) {
    if (options.topology != nullptr) {
      fabric = std::make_unique<Fabric>("fabric", *options.ici, *options.topology, clock,
                                        options.fault_seed);
      fabric->on_failure = [this](const std::string& message) {
        fault = {Fault::Kind::kLinkFailure, message};
        sc_core::sc_pause();
      };
    }
    for (const int node : fabric ? options.topology->working_nodes() : std::vector{0}) {
      const HbmProbes probes =
          chips.empty() ? options.probes : HbmProbes{options.probes.checks_protocol};
      const Clock& own = fabric ? add_chip_clock(config) : clock;
      Chip& chip = chips.emplace_back(fmt::format("chip{}", node).c_str(), config, own,
                                      options.timing_only, options.array_backend, probes);
      if (fabric) chip.join(*fabric, node);
      Driver& driver = host.add_chip(node);
      driver.socket.bind(chip.host_socket());
      driver.interrupt(interrupts.emplace_back(fmt::format("interrupt{}", node).c_str()));
      chip.interrupt()(interrupts.back());
    }
  }

  const Clock& add_chip_clock(const ChipConfig& config) {
    return chip_clocks.emplace_back(clock, std::min(fabric->lookahead(), config.scalar.quantum));
  }

  // A run that is stuck or cut short may leave the kernel behind the chips' last events.
  void catch_up() const {
    Cycles latest = 0;
    for (const Clock& own : chip_clocks) latest = std::max(latest, own.calendar().last_rung());
    const sc_core::sc_time behind = clock.until(latest);
    if (behind > sc_core::SC_ZERO_TIME && behind < sc_core::sc_time_to_pending_activity())
      sc_core::sc_start(behind);
  }

  SliceHost host;
  Clock clock;
  std::unique_ptr<Fabric> fabric;
  std::deque<Clock> chip_clocks;
  std::deque<Chip> chips;
  std::deque<sc_core::sc_signal<bool>> interrupts;
  std::optional<Fault> fault;
};

// With a line for each core that runs, and for each unit that waits.
Fault with_waits(Fault fault, const Machine& machine, const Program& program) {
  constexpr int kMostWaits = 100;

  int waits = 0;
  for (const Chip& chip : machine.chips) {
    for (const Fault& wait : chip.describe_waits()) {
      if (++waits <= kMostWaits) fault.message += "\n  " + with_layer(wait, program);
    }
  }
  if (waits > kMostWaits) fault.message += fmt::format("\n  and {} more", waits - kMostWaits);
  return fault;
}

void load(SliceHost& host, const Program& program, const std::map<std::string, Tensor>& inputs,
          const RunOptions& options) {
  const bool timing_only = options.timing_only;
  host.load(program);
  for (const ProgramTensor& input : program.inputs) {
    if (timing_only && !input.is_live) continue;
    input.generated ? host.generate(input)
                    : host.write(input, inputs.contains(input.name) ? inputs.at(input.name)
                                                                    : options.missing_input(input));
  }
  for (const auto& [where, weight] : program.shared_weights) {
    if (where.is_live || !timing_only) host.write(where, weight);
  }
}

void read_outputs(SliceHost& host, const Program& program, const RunOptions& options,
                  RunResult& result) {
  if (options.timing_only) return;
  for (const ProgramTensor& output : program.outputs) result.outputs.push_back(host.read(output));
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
  if (options.topology != nullptr) reserve_huge_heap(options.topology->nodes() * 3 * kMiB / 4);
  // It lasts until the process ends: SystemC takes quadratic time to take many modules apart.
  static Machine& machine = *new Machine(config, options);
  Chip& first = machine.chips.front();
  watch_progress(first, program, options);
  sc_core::sc_start(sc_core::SC_ZERO_TIME);
  const Cycles limit = std::min(options.max_cycles, kLongestRunSeconds * config.clock);
  const std::span<const Program> stages =
      program.stages.empty() ? std::span(&program, 1) : std::span(program.stages);
  RunResult result;
  bool is_done = true;
  const auto launch = [&](const std::vector<std::uint64_t>& arguments) {
    if (result.launch_cycles.empty()) {
      for (Chip& chip : machine.chips) {
        if (options.on_loaded) options.on_loaded(chip);
        chip.context().clock.calendar().end_after(limit);
        // Observers hear of all chips' events in the order of their times.
        if (!chip.context().observers.empty()) chip.context().clock.calendar().hold();
      }
      first.plan_faults(options.faults, options.fault_seed);
    }
    machine.host.start(arguments);
    sc_core::sc_start(machine.clock.time_of(limit + 1) - sc_core::sc_time_stamp(),
                      sc_core::SC_EXIT_ON_STARVATION);
    if (!machine.host.is_done()) machine.catch_up();
    result.cycles = std::min(
        result.cycles + result.launch_cycles.emplace_back(machine.host.run_cycles()), limit);
    is_done = machine.host.is_done();
  };
  Program step;
  for (std::uint32_t number = 0; number < stages.size() && is_done; ++number) {
    load(machine.host, stages[number], inputs, options);
    if (program.launches.empty()) launch({});
    for (const StepLaunch& next : program.launches) {
      if (!is_done) break;
      step = program.steps[next.step];
      step.ram = step.ram_for(next);
      machine.host.load(step);
      launch(next.arguments);
    }
    if (stages.size() > 1) first.context().counters.layer(number).end = result.cycles;
    if (is_done && number + 1 < stages.size())
      read_outputs(machine.host, stages[number], options, result);
  }
  const bool is_running = sc_core::sc_pending_activity();
  for (Chip& chip : std::views::reverse(machine.chips)) result.dram = chip.finish_memories();
  if (is_done) read_outputs(machine.host, stages.back(), options, result);
  result.ecc = first.context().ecc.counts;
  if (machine.fabric) {
    result.network = machine.fabric->stats();
    for (const auto& [layer, traffic] : machine.fabric->traffic_by_layer())
      result.counters.layer(layer).link_byte_hops = traffic;
  }
  result.fault = machine.fault;
  for (Chip& chip : machine.chips) {
    const Counters& counters = chip.context().counters;
    result.counters.units.insert(counters.units.begin(), counters.units.end());
    for (std::uint32_t layer = 0; layer < counters.layers.size(); ++layer)
      result.counters.layer(layer).add_chip(counters.layers[layer]);
    if (!result.fault) result.fault = chip.fault();
  }
  if (result.fault) {
    result.outputs.clear();
    result.fault->message = with_layer(*result.fault, program);
    if (result.fault->address)
      result.fault->message +=
          "; it arose at " + describe_address(*result.fault->address, config, program);
  } else if (!is_done) {
    result.fault = with_waits(
        is_running
            ? Fault{Fault::Kind::kCycleLimit, fmt::format("still running after {} cycles", limit)}
            : Fault{Fault::Kind::kDeadlock, "deadlock: nothing can make progress"},
        machine, program);
  }
  return result;
}

}  // namespace tvp
