#pragma once

#include <tensorvp/array.h>

namespace tensorvp {

// The chips of a pod to run on. Without a shape or `parallel`, it is one chip.
struct Slice {
  std::string shape = {};     // as in 4x4x2
  std::string parallel = {};  // as in data=8,tensor=4
  bool is_twisted = false;
  std::string faults = {};  // a fault file, for its dead chips and its dead or poor links
};

// What `tensorvp compile` has options for.
struct CompileOptions {
  // They may decide a model's shapes, and each launch takes those that it is not given itself.
  NamedArrays inputs = {};
  std::map<std::string, std::int64_t> dims = {};
  std::string precision = {};  // empty for the workload's default
  std::vector<std::string> dumped_tensors = {};
  std::uint64_t seed = 1;
  Slice slice = {};
  bool timing_only = false;  // leaves out the weights, so that no launch computes values
  bool listing = false;
};

// A compiled workload, for a Session.
class Executable {
 public:
  // `workload` is whatever `tensorvp run` takes: a model, a job, a topology, gemm:MxNxK, a
  // collective, a compiled program or firmware.
  explicit Executable(const std::string& workload, const Platform& platform = Platform(),
                      const CompileOptions& options = {});

  const Platform& platform() const;
  std::vector<Tensor> inputs() const;
  std::vector<Tensor> outputs() const;
  const std::vector<std::string>& notes() const;
  const std::string& listing() const;  // if the options asked for it

  // As `tensorvp compile -o` does.
  void save(const std::string& path) const;

 private:
  friend struct detail::Inside;
  struct State;
  std::shared_ptr<const State> state_;
};

}  // namespace tensorvp
