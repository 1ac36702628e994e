#include "runtime/session/session.h"

#include <tensorvp/session.h>

#include "api/inside.h"
#include "runtime/session/faults.h"
#include "runtime/workload/slice_options.h"

namespace tensorvp {
namespace {

tvp::DeviceTensor tensor_of(const DeviceArray& array) {
  return {detail::type_named(array.type), array.shape, array.chip, array.address};
}

std::optional<tvp::Topology> topology_of(const Slice& slice, const tvp::Platform& platform) {
  if (!slice.shape.empty() || !slice.parallel.empty()) platform.as_tpu("a slice");
  const std::optional<tvp::Slice> chosen =
      tvp::choose_slice(detail::options_of(slice), platform, false);
  return chosen ? std::optional(chosen->topology) : std::nullopt;
}

tvp::LaunchOptions launch_options_of(const LaunchOptions& options, const tvp::Platform& platform,
                                     const tvp::Executable& executable) {
  tvp::LaunchOptions chosen = {.inputs = detail::tensors_of(options.inputs),
                               .arguments = options.arguments,
                               .timing_only = options.timing_only,
                               .max_cycles = options.max_cycles.value_or(tvp::kNever),
                               .fault_seed = options.fault_seed,
                               .records_timeline = options.timeline,
                               .on_progress = options.on_progress,
                               .checks_hazards = options.check_hazards,
                               .console = options.console};
  for (const auto& [name, array] : options.device_inputs)
    chosen.device_inputs[name] = tensor_of(array);
  for (const auto& [name, array] : options.device_outputs)
    chosen.device_outputs[name] = tensor_of(array);
  for (const std::string& place : options.dumps)
    chosen.dumps.push_back(
        tvp::plan_memory_dump(place + "=array", executable.program, platform.chip));
  if (!options.faults.empty()) {
    const tvp::InputScope scope;
    chosen.faults = tvp::read_faults(options.faults, platform, executable);
    tvp::require(!chosen.faults.empty(),
                 "{} has no fault of a memory; those of chips and links belong to the Slice",
                 options.faults);
  }
  return chosen;
}

}  // namespace

struct Session::State {
  // Link errors are drawn from the seed that `tensorvp run` has by default.
  State(const Platform& platform, std::optional<tvp::Topology> topology)
      : session(detail::Inside::of(platform), {std::move(topology), tvp::WorkloadOptions().seed}) {}

  tvp::Session session;
  std::map<const tvp::Executable*, tvp::ExecutableId> loaded;
  std::map<Launch, std::vector<tvp::MemoryFile>> dumps;  // of each launch in the queue
};

Session::Session(const Platform& platform, const Slice& slice)
    : state_(detail::guarded_with_files([&] {
        return std::make_unique<State>(platform, topology_of(slice, detail::Inside::of(platform)));
      })) {}

Session::Session(const Executable& executable)
    : state_(detail::guarded([&] {
        return std::make_unique<State>(executable.platform(),
                                       detail::Inside::of(executable)->topology());
      })) {}

Session::~Session() = default;

void Session::load(const Executable& executable) {
  const std::shared_ptr<const tvp::Executable>& inner = detail::Inside::of(executable);
  if (state_->loaded.contains(inner.get())) return;
  state_->loaded.emplace(inner.get(), detail::guarded([&] { return state_->session.load(inner); }));
}

void Session::unload(const Executable& executable) {
  const auto found = state_->loaded.find(detail::Inside::of(executable).get());
  detail::insist(found != state_->loaded.end(), "that executable is not loaded");
  detail::guarded([&] { state_->session.unload(found->second); });
  state_->loaded.erase(found);
}

DeviceArray Session::allocate(const std::string& type, const Array::Shape& shape, int chip) {
  return {type, shape, chip, detail::guarded([&] {
            return state_->session.allocate(detail::type_named(type), shape, chip).address;
          })};
}

void Session::release(const DeviceArray& array) {
  detail::guarded([&] { state_->session.release(tensor_of(array)); });
}

void Session::write(const DeviceArray& array, const Array& values) {
  detail::guarded([&] { state_->session.write(tensor_of(array), detail::Inside::of(values)); });
}

Array Session::read(const DeviceArray& array) {
  return detail::Inside::array_of(
      detail::guarded([&] { return state_->session.read(tensor_of(array)); }));
}

Launch Session::launch(const Executable& executable, const LaunchOptions& options) {
  load(executable);
  return detail::guarded([&] {
    const tvp::Executable& inner = *detail::Inside::of(executable);
    const tvp::LaunchOptions chosen = launch_options_of(options, state_->session.platform(), inner);
    const auto launch =
        static_cast<Launch>(state_->session.launch(state_->loaded.at(&inner), chosen));
    state_->dumps[launch] = chosen.dumps;
    return launch;
  });
}

Result Session::wait(Launch launch) {
  auto dumps = state_->dumps.extract(launch);
  detail::insist(!dumps.empty(), "that launch has been waited for already");
  return detail::Inside::result_of(
      detail::guarded([&] { return state_->session.wait(static_cast<tvp::LaunchId>(launch)); }),
      std::move(dumps.mapped()));
}

void Session::interrupt() { state_->session.interrupt(); }

}  // namespace tensorvp
