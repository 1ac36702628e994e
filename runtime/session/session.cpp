#include "runtime/session/session.h"

#include <future>

#include "platforms/program_fit.h"
#include "runtime/session/device_memory.h"
#include "runtime/session/launch_checks.h"
#include "support/stopwatch.h"

namespace tvp {
namespace {

// Whether a Session of this process has the right to build its machine.
std::atomic<bool> is_systemc_taken = false;

std::string wiring_text(const std::optional<Topology>& topology) {
  if (!topology) return "one chip";
  return fmt::format("a {} of {} working chips", topology->lattice().describe(),
                     topology->working_nodes().size());
}

}  // namespace

struct Session::State {
  State(Platform described, SessionOptions chosen)
      : platform(std::make_shared<const Platform>(std::move(described))),
        options(std::move(chosen)),
        chips(options.topology ? options.topology->working_nodes() : std::vector{0}),
        memory(platform->chip.hbm.size()) {}

  // The machine lasts until the process ends, as SystemC expects of its modules.
  Machine& usable_machine() {
    if (machine == nullptr) {
      require(!has_built, "the machine could not be built; it needs a new process");
      has_built = true;
      machine =
          (platform->is_gpu ? make_gpu_machine : make_tpu_machine)(platform, options).release();
    }
    Machine& built = *machine;
    require(!built.simulator.has_thrown(), "an earlier error has ended the simulation");
    built.simulator.forget_interruption();
    built.settle();
    const std::string obstacle = built.obstacle();
    require(obstacle.empty(), "{}; the session cannot go on", obstacle);
    return built;
  }

  void reserve_for_programs(std::uint64_t at_least) {
    for (const auto& [id, executable] : executables)
      at_least = std::max(at_least, executable->program.hbm_bytes);
    memory.reserve_for_programs(at_least);
  }

  Tensor read(const DeviceTensor& tensor) {
    Buffer bytes(tensor.bytes());
    const std::uint64_t offset = memory.offset_of(tensor);
    usable_machine().read(tensor.chip, offset, {bytes.data(), bytes.size()});
    return {tensor.type, tensor.shape, SharedBytes::adopt(std::move(bytes))};
  }

  Launch with_device_inputs(const std::shared_ptr<const Executable>& executable,
                            LaunchOptions chosen) {
    for (const auto& [name, tensor] : chosen.device_inputs)
      require(chosen.inputs.emplace(name, read(tensor)).second, "input '{}' is given twice", name);
    return checked_launch(executable, std::move(chosen), *platform, chips);
  }

  Result simulate(Launch launch) {
    const Stopwatch simulating;
    const auto tell_from = [&](std::size_t first, const std::vector<std::string>& notes) {
      for (std::size_t i = first; launch.options.on_note && i < notes.size(); ++i)
        launch.options.on_note(notes[i]);
    };
    tell_from(0, launch.notes);
    Result result;
    result.platform = platform;
    result.executable = launch.executable;
    result.timing_only = launch.options.timing_only;
    result.chips = chips.size();
    result.notes = launch.notes;
    launch.free_hbm_bytes = memory.room_for_programs();
    in_context(launch.executable->workload, [&] { run_on(usable_machine(), launch, result); });
    result.simulate_seconds = simulating.seconds();
    explain_result(launch, result);
    tell_from(launch.notes.size(), result.notes);
    return result;
  }

  void run_on(Machine& hardware, Launch& launch, Result& result) const {
    result.started_at = hardware.now();
    TimelineRecorder timeline(result.started_at);
    if (launch.options.records_timeline) {
      launch.options.observers.push_back(&timeline);
      launch.options.gpu_observers.push_back(&timeline);
    }
    hardware.run(launch, result);
    if (launch.options.records_timeline) result.timeline = timeline.finish(result.cycles);
    for (EccEvent& event : result.ecc.first_events) event.cycle -= result.started_at;
    for (std::size_t i = 0; i < result.outputs.size(); ++i) {
      const auto& kept = launch.options.device_outputs;
      if (const auto found = kept.find(launch.executable->program.outputs[i].name);
          found != kept.end())
        hardware.write(found->second.chip, memory.offset_of(found->second),
                       result.outputs[i].bytes);
    }
  }

  void complete_until(LaunchId last) {
    require(!is_simulating, "a callback may only interrupt the session");
    is_simulating = true;
    while (!queue.empty() && queue.begin()->first <= last) queue.extract(queue.begin()).mapped()();
    is_simulating = false;
  }
  void complete_all() { complete_until(LaunchId{next_id}); }

  std::shared_ptr<const Platform> platform;
  SessionOptions options;
  std::vector<int> chips;
  DeviceMemory memory;
  std::atomic<Machine*> machine = nullptr;
  bool has_built = false, is_simulating = false;
  std::uint64_t next_id = 1;
  std::map<ExecutableId, std::shared_ptr<const Executable>> executables;
  // A task keeps its launch's result or exception until that is waited for.
  std::map<LaunchId, std::packaged_task<Result()>> queue;
  std::map<LaunchId, std::future<Result>> results;
};

Session::Session(Platform platform, SessionOptions options)
    : state_(std::make_unique<State>(std::move(platform), std::move(options))) {
  const Platform& chosen = *state_->platform;
  if (state_->options.topology) chosen.as_tpu("--slice");
  require(!state_->options.probes.checks_protocol || chosen.chip.hbm.model == HbmModel::kDetailed,
          "--check-memory needs --set hbm.model=detailed");
  require(sc_core::sc_get_status() == sc_core::SC_ELABORATION && !is_systemc_taken.exchange(true),
          "this process has a simulated machine already, and SystemC allows no second one; run it "
          "in another process");
}

Session::~Session() { is_systemc_taken = state_->has_built; }

const Platform& Session::platform() const { return *state_->platform; }

ExecutableId Session::load(Executable executable) {
  return load(std::make_shared<const Executable>(std::move(executable)));
}

ExecutableId Session::load(std::shared_ptr<const Executable> executable) {
  in_context(executable->workload, [&] {
    require(executable->gpu.has_value() == platform().is_gpu,
            "it was built for a {}, and {} is not one", executable->gpu ? "GPU" : "TPU",
            platform().name);
    check_fits(executable->program, platform());
    const std::optional<Topology> wanted = executable->topology();
    const std::optional<Topology>& here = state_->options.topology;
    if (wanted.has_value() != here.has_value() || (wanted && !is_wired_alike(*wanted, *here)))
      throw InputError("it was built for {}, and the session is wired otherwise, as {}",
                       wiring_text(wanted), wiring_text(here));
    state_->reserve_for_programs(executable->program.hbm_bytes);
  });
  const ExecutableId id{state_->next_id++};
  state_->executables[id] = std::move(executable);
  return id;
}

void Session::unload(ExecutableId id) {
  executable(id);
  state_->complete_all();
  state_->executables.erase(id);
  state_->reserve_for_programs(0);
}

const Executable& Session::executable(ExecutableId id) const {
  require(state_->executables.contains(id), "that executable is not loaded");
  return *state_->executables.at(id);
}

DeviceTensor Session::allocate(ElementType type, const Shape& shape, int chip) {
  require(std::ranges::count(state_->chips, chip) > 0, "the session has no chip {}", chip);
  state_->complete_all();
  Machine& machine = state_->usable_machine();
  DeviceTensor tensor = {type, shape, chip};
  const std::uint64_t offset = state_->memory.allocate(chip, tensor.bytes());
  try {
    tensor.address = machine.map(chip, offset, tensor.bytes());
  } catch (const InputError&) {
    state_->memory.release(chip, offset);
    throw;
  }
  state_->memory.record(tensor, offset);
  return tensor;
}

void Session::release(const DeviceTensor& tensor) {
  state_->complete_all();
  const std::uint64_t offset = state_->memory.offset_of(tensor);
  state_->machine.load()->unmap(tensor.chip, offset);
  state_->memory.release(tensor.chip, offset);
}

void Session::write(const DeviceTensor& tensor, const Tensor& values) {
  state_->complete_all();
  const std::uint64_t offset = state_->memory.offset_of(tensor);
  require(values.shape == tensor.shape, "the values have shape {}, and the device tensor has {}",
          to_string(values.shape), to_string(tensor.shape));
  state_->usable_machine().write(tensor.chip, offset,
                                 as_declared(values, tensor.type, "values").bytes);
}

Tensor Session::read(const DeviceTensor& tensor) {
  state_->complete_all();
  return state_->read(tensor);
}

LaunchId Session::launch(ExecutableId id, LaunchOptions options) {
  executable(id);
  // A device input may be the output of a launch in the queue.
  if (!options.device_inputs.empty()) state_->complete_all();
  for (const auto& [name, tensor] : options.device_outputs) state_->memory.offset_of(tensor);
  std::packaged_task<Result()> task(
      [this, launch = state_->with_device_inputs(state_->executables.at(id),
                                                 std::move(options))]() mutable {
        return state_->simulate(std::move(launch));
      });
  const LaunchId number{state_->next_id++};
  state_->results[number] = task.get_future();
  state_->queue[number] = std::move(task);
  return number;
}

Result Session::wait(LaunchId id) {
  require(state_->results.contains(id), "that launch has been waited for already");
  state_->complete_until(id);
  return state_->results.extract(id).mapped().get();
}

void Session::interrupt() {
  if (Machine* machine = state_->machine) machine->simulator.interrupt();
}

}  // namespace tvp
