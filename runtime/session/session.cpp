#include "runtime/session/session.h"

#include "platforms/program_fit.h"
#include "runtime/session/chip_tensors.h"
#include "runtime/session/session_state.h"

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

Session::Session(Platform platform, SessionOptions options)
    : state_(std::make_unique<State>(std::move(platform), std::move(options))) {
  const Platform& chosen = *state_->platform;
  if (state_->options.topology) chosen.as_tpu("--slice");
  const HbmProbes& probes = state_->options.probes;
  require(chosen.chip.hbm_block.block == nullptr ||
              (!probes.checks_protocol && probes.trace == nullptr),
          "--check-memory and --memory-trace are for the chip's own HBM, and hbm.block={} stands "
          "for it",
          chosen.chip.hbm_block.name);
  require(!probes.checks_protocol || chosen.chip.hbm.model.uses("detailed"),
          "--check-memory needs --set hbm.model=detailed");
  require(sc_core::sc_get_status() == sc_core::SC_ELABORATION && !is_systemc_taken.exchange(true),
          "this process has a simulated machine already, and SystemC allows no second one; run it "
          "in another process");
}

Session::~Session() { is_systemc_taken = state_->has_built; }

void Session::forget_machine_after_fork() {
  // The old kernel's objects are never touched again, and the process ends without destroying them.
  sc_core::sc_default_global_context = sc_core::sc_curr_simcontext = nullptr;
  is_systemc_taken = false;
}

const Platform& Session::platform() const { return *state_->platform; }

const std::optional<Topology>& Session::topology() const { return state_->options.topology; }

Cycles Session::now() {
  state_->complete_all();
  return state_->usable_machine().now();
}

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
    const bool is_relocatable = executable->program.is_relocatable;
    if (wanted ? !here || !is_wired_alike(*wanted, *here) : here && !is_relocatable)
      throw InputError("it was built for {}, and the session is wired otherwise, as {}",
                       wiring_text(wanted), wiring_text(here));
    if (!is_relocatable) state_->reserve_for_programs(executable->program.hbm_bytes);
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
  state_->memory.forget(tensor);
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

HbmUse Session::hbm_use(int chip) const { return state_->memory.use_of(chip); }

LaunchId Session::launch(ExecutableId id, LaunchOptions options) {
  check_chip_tensors(executable(id).program, options, state_->chips, state_->memory);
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
