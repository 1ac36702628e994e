#pragma once

#include <nlohmann/json_fwd.hpp>
#include <ostream>
#include <unordered_map>

#include "models/tpu/observer.h"
#include "tools/report/run_report.h"

namespace tvp {

// When each unit is busy, in a fixed number of bins that widen as the run grows.
class Timeline : public Observer {
 public:
  // Each lane's `busy` has a letter a bin, from 'a' for idle to 'z' for busy throughout.
  nlohmann::ordered_json json(Cycles cycles);

 private:
  static constexpr std::size_t kBins = 8192;
  static constexpr std::size_t kMostLanes = 96;
  static constexpr std::uint64_t kMostChips = 4;

  struct Lane {
    std::string name;
    std::array<std::uint64_t, 3> order;
    std::vector<Cycles> busy = std::vector<Cycles>(kBins);
  };

  void on_busy(const CommandUnit& unit, std::uint32_t layer, Cycles begin, Cycles end) override;
  void cover(Cycles end);

  Cycles bin_cycles_ = 1;
  std::unordered_map<const CommandUnit*, Lane> lanes_;
};

// Streams the same events in Chrome's JSON trace format, which Perfetto opens.
class TraceWriter : public Observer {
 public:
  TraceWriter(std::ostream& out, const Program& program, std::uint64_t clock_hertz);

  // Adds a track of the layers, and ends the file.
  void finish(const RunReport& report);

 private:
  void on_busy(const CommandUnit& unit, std::uint32_t layer, Cycles begin, Cycles end) override;
  void name_track(std::string_view kind, std::uint64_t process, std::uint64_t thread,
                  const std::string& name);
  void slice(std::uint64_t process, std::uint64_t thread, std::uint32_t layer, Cycles begin,
             Cycles end, Cycles busy);

  std::ostream& out_;
  double microseconds_;                                  // of a cycle
  std::vector<std::string> names_;                       // of the layers, as JSON
  std::unordered_map<const CommandUnit*, Cycles> ends_;  // of each track so far
};

}  // namespace tvp
