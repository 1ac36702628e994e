#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "runtime/report/json.h"
#include "runtime/sweep/sweep_options.h"
#include "runtime/sweep/sweep_plan.h"

// What decides whether a result in a sweep's journal still holds: the program, the options, and the
// files that the point read and wrote.
namespace tvp {

// Each file's fingerprint(), taken again only after the file has changed. A point's process
// inherits those of the sweep.
class Fingerprints {
 public:
  const std::optional<std::string>& of(const std::string& path);

 private:
  struct Known {
    std::string stamp;
    std::optional<std::string> fingerprint;
  };

  std::map<std::string, Known> known_;
};

// For a point's own process, once its outputs are in place: its row, with the fingerprints of the
// files that the process read, and of the outputs that the run's JSON names.
std::string journal_entry(Json row, const Json& run, Fingerprints& fingerprints);

// An entry without the fingerprints.
Json row_of_entry(const std::string& entry);

class ResumeCheck {
 public:
  ResumeCheck(const SweepOptions& options, Fingerprints& fingerprints);

  // Stands for the program and all options of a point.
  std::uint64_t key_of(const Point& point, std::size_t number) const;
  // Whether the entry's files are as they were. If so, its inputs count as read by this process.
  bool still_holds(const std::string& entry);

 private:
  bool are_unchanged(const Json& files);

  std::string shared_facts_;
  bool has_outputs_;
  Fingerprints& fingerprints_;
};

// Beside the first file that the sweep writes, or else in the current folder.
std::string journal_path(const SweepOptions& options);

}  // namespace tvp
