#pragma once

#include <memory>

#include "models/common/rtl_backends.h"
#include "models/memory/hbm_probes.h"
#include "runtime/session/device_memory.h"
#include "runtime/session/result.h"

namespace tvp {

// How the machine is built. What the pointers refer to must outlive the session.
struct SessionOptions {
  std::optional<Topology> topology = std::nullopt;  // of a slice; none for a lone chip or a GPU
  std::uint64_t link_error_seed = 0;
  HbmProbes probes = {};                          // the trace is that of the first working chip
  std::optional<RtlBackends> rtl = std::nullopt;  // which a platform that uses RTL needs
};

enum class ExecutableId : std::uint64_t {};
enum class LaunchId : std::uint64_t {};

// One simulated machine: a TPU, a slice of them, or a GPU. Each launch starts from its executable
// as that was loaded, and only device tensors carry data from one launch to the next.
//
// A session drives SystemC, which elaborates once in a process. So a process has one machine, which
// is built when it is first needed, and no modules of its own. Use a session from one thread. What
// it refuses, it refuses with an InputError.
class Session {
 public:
  explicit Session(Platform platform, SessionOptions options = {});
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  // For a forked process that never returns to its parent's code. It may then have a machine of its
  // own, though the parent had one.
  static void forget_machine_after_fork();

  const Platform& platform() const;
  const std::optional<Topology>& topology() const;
  // The cycle on which the next launch would start, once those in the queue have ended.
  Cycles now();

  // It must have been built for this platform and topology. A relocatable program for a lone chip
  // runs on any chip of a slice.
  ExecutableId load(std::shared_ptr<const Executable> executable);
  ExecutableId load(Executable executable);
  void unload(ExecutableId id);
  const Executable& executable(ExecutableId id) const;

  // These four first complete the launches that are queued. A new tensor's values are undefined.
  DeviceTensor allocate(ElementType type, const Shape& shape, int chip = 0);
  void release(const DeviceTensor& tensor);
  // The chip borrows the bytes, which must never change.
  void write(const DeviceTensor& tensor, const Tensor& values);
  Tensor read(const DeviceTensor& tensor);
  HbmUse hbm_use(int chip) const;

  // Checks the options, and queues the launch. Launches run in the order of the queue.
  LaunchId launch(ExecutableId id, LaunchOptions options = {});
  // Simulates until that launch has ended. A fault, a deadlock, the cycle limit and an interruption
  // are in the result. After them a TPU is reset, and runs the next launch. A GPU cannot be, nor a
  // slice whose link has failed: they refuse all later work.
  Result wait(LaunchId id);
  Result run(ExecutableId id, LaunchOptions options = {}) {
    return wait(launch(id, std::move(options)));
  }

  // Ends the launch that is being simulated, if there is one. It may be called from a callback or
  // from another thread, but not from a signal handler.
  void interrupt();

 private:
  struct State;

  std::unique_ptr<State> state_;
};

}  // namespace tvp
