#pragma once

#include <array>
#include <nlohmann/json_fwd.hpp>
#include <ostream>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "models/gpu/sm/gpu_observer.h"
#include "models/tpu/observer.h"

namespace tvp {

// When each unit is busy, in a fixed number of bins that widen as the run grows.
class Timeline : public Observer, public gpu::GpuObserver {
 public:
  // Each lane's `busy` has a letter a bin, from 'a' for idle to 'z' for busy throughout.
  nlohmann::ordered_json json(Cycles cycles);

 private:
  static constexpr std::size_t kBins = 8192;
  static constexpr std::size_t kMostLanes = 96;
  static constexpr std::uint64_t kMostChips = 4, kMostSms = 16;

  struct Lane {
    std::string name;
    std::array<std::uint64_t, 3> order;
    std::vector<Cycles> busy = std::vector<Cycles>(kBins);
  };

  void on_busy(const CommandUnit& unit, std::uint32_t layer, Cycles begin, Cycles end) override;
  void on_issue(std::uint32_t sm, Cycles begin, Cycles busy) override;
  void add(Lane& lane, Cycles begin, Cycles end);
  void cover(Cycles end);

  Cycles bin_cycles_ = 1;
  std::unordered_map<std::uintptr_t, Lane> lanes_;  // by a unit's address, or an SM's number
};

// Streams the same events in Chrome's JSON trace format, which Perfetto opens.
class TraceWriter : public Observer, public gpu::GpuObserver {
 public:
  TraceWriter(std::ostream& out, const std::vector<std::string>& layers, std::uint64_t clock_hertz);

  // Adds a track of the layers, and ends the file.
  void finish(const nlohmann::ordered_json& layers);

 private:
  void on_busy(const CommandUnit& unit, std::uint32_t layer, Cycles begin, Cycles end) override;
  void on_block(std::uint32_t sm, std::uint32_t place, std::uint32_t launch, Cycles begin,
                Cycles end) override;
  void name_track(std::string_view kind, std::uint64_t process, std::uint64_t thread,
                  const std::string& name);
  void slice(std::uint64_t process, std::uint64_t thread, std::uint32_t layer, Cycles begin,
             Cycles end, Cycles busy);

  std::ostream& out_;
  double microseconds_;                                  // of a cycle
  std::vector<std::string> names_;                       // of the layers, as JSON
  std::unordered_map<const CommandUnit*, Cycles> ends_;  // of each track so far
  std::set<std::uint64_t> block_tracks_;
};

}  // namespace tvp
