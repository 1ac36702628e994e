#pragma once

#include <future>

#include "runtime/session/device_memory.h"
#include "runtime/session/machine.h"

namespace tvp {

// The machine of a session, and its queue of launches.
struct Session::State {
  State(Platform described, SessionOptions chosen);
  // The machine lasts until the process ends, as SystemC expects of its modules.
  Machine& usable_machine();
  // For the largest of the loaded programs, and at least so many bytes.
  void reserve_for_programs(std::uint64_t at_least);
  Tensor read(const DeviceTensor& tensor);
  // Reads the device inputs, and checks the launch.
  Launch with_device_inputs(const std::shared_ptr<const Executable>& executable,
                            LaunchOptions chosen);
  Result simulate(Launch launch);
  void run_on(Machine& hardware, Launch& launch, Result& result) const;
  // Runs the queue up to and with that launch.
  void complete_until(LaunchId last);
  void complete_all();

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

}  // namespace tvp
