#pragma once

#include <tensorvp/executable.h>
#include <tensorvp/result.h>

#include <functional>
#include <optional>
#include <ostream>

namespace tensorvp {

// An array in a chip's HBM that lasts from one launch to the next.
struct DeviceArray {
  std::string type;
  Array::Shape shape;
  int chip;
  std::uint64_t address;  // for firmware's arguments
};

// What `tensorvp run` has options for.
struct LaunchOptions {
  NamedArrays inputs = {};  // for firmware, by symbol or address
  // An output's array must have the type and shape that the model declares.
  std::map<std::string, DeviceArray> device_inputs = {}, device_outputs = {};
  std::vector<std::uint64_t> arguments = {};  // for firmware
  std::vector<std::string> dumps = {};        // places, as in "sums:float32:8x8"

  bool timing_only = false;
  std::optional<std::uint64_t> max_cycles = std::nullopt;
  // A fault file, for its faults of memories. They stay in the machine after the launch.
  std::string faults = {};
  std::uint64_t fault_seed = 1;
  bool check_hazards = false;
  bool timeline = false;            // for Result::html()
  std::ostream* console = nullptr;  // gets firmware's text as it is printed
  // It must not throw. Of the session, it may call only interrupt().
  std::function<void(double share, const std::string& layer)> on_progress = nullptr;
};

enum class Launch : std::uint64_t {};

// A whole simulated machine with its host: a TPU, a slice of them, or a GPU. It starts SystemC
// itself, so a process has one session, and no modules of its own. Use it from one thread.
class Session {
 public:
  explicit Session(const Platform& platform = Platform(), const Slice& slice = {});
  // The machine that the executable was built for.
  explicit Session(const Executable& executable);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  // Checks that it suits the machine, and keeps HBM free for it. A launch does so if need be.
  void load(const Executable& executable);
  void unload(const Executable& executable);

  // Its values are undefined until it is written.
  DeviceArray allocate(const std::string& type, const Array::Shape& shape, int chip = 0);
  void release(const DeviceArray& array);
  void write(const DeviceArray& array, const Array& values);
  Array read(const DeviceArray& array);

  // Queues a launch. Launches run in that order, when one of them is waited for.
  Launch launch(const Executable& executable, const LaunchOptions& options = {});
  // A TPU goes on after any ending, unless a link has failed. A GPU goes on only after kDone.
  Result wait(Launch launch);
  Result run(const Executable& executable, const LaunchOptions& options = {}) {
    return wait(launch(executable, options));
  }

  // Ends the launch that is being simulated. Any thread may call it.
  void interrupt();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tensorvp
