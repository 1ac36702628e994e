#pragma once

#include <string>
#include <vector>

#include "runtime/workload/build_executable.h"

namespace tvp {

// A key and its value, as they were typed.
using Point = std::vector<std::pair<std::string, std::string>>;

// The points of a sweep: the workloads, then the rows of a file, then each --vary, with the last
// changing fastest.
class SweepPlan {
 public:
  // Throws InputError for a workload that cannot be read, or a key that nothing has.
  SweepPlan(const std::vector<std::string>& workloads, const std::string& points_file,
            const std::vector<std::string>& varied);

  std::size_t size() const { return size_; }
  const std::vector<std::string>& keys() const { return keys_; }
  Point at(std::size_t number) const;
  const WorkloadKnobs& knobs_of(const std::string& workload) const { return knobs_.at(workload); }

 private:
  std::string add_key(const std::string& typed);
  void add_axis(std::vector<Point> axis);
  void read_points(const std::string& file);

  std::map<std::string, WorkloadKnobs> knobs_;
  std::vector<std::string> known_keys_, keys_;
  std::vector<std::vector<Point>> axes_;
  std::size_t size_ = 1;
};

}  // namespace tvp
