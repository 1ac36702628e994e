#pragma once

#include <tensorvp/array.h>

namespace tensorvp {

enum class Ending : std::uint8_t {
  kDone,
  kFaulted,  // a trap, a bad command, an uncorrectable error or a failed link
  kHazard,
  kDeadlock,
  kCycleLimit,
  kInterrupted
};

// A TPU's layer, or one launch of a GPU's kernel.
struct Layer {
  std::string name;
  std::uint64_t cycles;
  std::uint64_t macs;
  std::uint64_t hbm_bytes;
  double utilisation;
  double joules;
  std::string bound;
};

// What one launch did. Its times and counts are that launch's alone.
class Result {
 public:
  Ending ending() const;
  // Empty if it is done. After a deadlock, it says who waits for what.
  std::string error() const;

  std::uint64_t cycles() const;
  double seconds() const;
  double joules() const;
  std::vector<Layer> layers() const;

  // There are none unless it is done and has computed values.
  NamedArrays outputs() const;
  Array output(const std::string& name) const;
  // Those of LaunchOptions::dumps, by place.
  NamedArrays dumps() const;
  const std::vector<std::string>& notes() const;
  std::vector<std::string> hazards() const;
  const std::string& console() const;  // what firmware has printed

  // The reports of `tensorvp run`. Each is made when it is asked for.
  std::string json() const;
  std::string text() const;
  std::string csv() const;
  std::string html() const;

 private:
  friend struct detail::Inside;
  struct State;
  explicit Result(std::shared_ptr<const State> state) : state_(std::move(state)) {}
  std::shared_ptr<const State> state_;
};

}  // namespace tensorvp
