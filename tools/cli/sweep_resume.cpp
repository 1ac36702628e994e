#include "tools/cli/sweep_resume.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <tuple>

#include "support/file_identity.h"
#include "support/input_files.h"

namespace tvp {
namespace {

constexpr const char* kFilesRead = "read";
constexpr const char* kFilesWritten = "written";
constexpr const char* kMatchesNothing = "unknown";

}  // namespace

std::string journal_entry(Json row, const Json& run) {
  Json read = Json::array(), written = Json::array();
  for (const auto& [path, stamp] : recorded_inputs()) {
    const std::optional<std::string> now = fingerprint(path);
    // Of a file that was edited during the run, nobody knows which version was read.
    read.push_back(
        Json::array({path, now && change_stamp(path) == stamp ? *now : kMatchesNothing}));
  }
  for (const Json& output : run.value("outputs", Json::array())) {
    if (output["file"].is_null()) continue;
    const std::string path = output["file"];
    written.push_back(Json::array({path, fingerprint(path).value_or(kMatchesNothing)}));
  }
  row[kFilesRead] = read;
  row[kFilesWritten] = written;
  return json_text(row);
}

Json row_of_entry(const std::string& entry) {
  Json row = Json::parse(entry);
  row.erase(kFilesRead);
  row.erase(kFilesWritten);
  return row;
}

ResumeCheck::ResumeCheck(const Arguments& arguments) : has_outputs_(!arguments.outputs.empty()) {
  const WorkloadOptions& workload = arguments.workload;
  const std::string facts = fmt::format(
      "{}", std::tuple(fingerprint("/proc/self/exe").value_or(TVP_VERSION),
                       arguments.sweep.workloads.size() == 1 ? workload.workload : "",
                       arguments.platform, arguments.overrides, workload.precision, workload.seed,
                       workload.inputs, workload.dims, workload.dumped_tensors,
                       arguments.max_cycles, arguments.slice.shape, arguments.slice.is_twisted,
                       arguments.slice.parallel, arguments.faults, arguments.fault_seed.has_value(),
                       arguments.fault_seed.value_or(0), arguments.timing_only, arguments.outputs));
  shared_facts_ = std::to_string(std::hash<std::string>()(facts));
}

std::uint64_t ResumeCheck::key_of(const Point& point, std::size_t number) const {
  // The number names the point's folder of outputs.
  return std::hash<std::string>()(
      fmt::format("{} {} {}", shared_facts_, point, has_outputs_ ? number : 0));
}

bool ResumeCheck::are_unchanged(const Json& files) {
  return files.is_array() && std::ranges::all_of(files, [&](const Json& file) {
           if (!file.is_array() || file.size() != 2 || !file[0].is_string()) return false;
           const auto [known, is_new] = fingerprints_.try_emplace(file[0].get<std::string>());
           if (is_new) known->second = fingerprint(known->first);
           return known->second && file[1] == *known->second;
         });
}

bool ResumeCheck::still_holds(const std::string& entry) {
  Json json = Json::parse(entry);
  if (!are_unchanged(json[kFilesRead]) || !are_unchanged(json[kFilesWritten])) return false;
  for (const Json& file : json[kFilesRead]) record_input(file[0].get<std::string>());
  return true;
}

std::string journal_path(const Arguments& arguments) {
  for (const std::string& file : {arguments.csv, arguments.json, arguments.html}) {
    if (!file.empty() && file != "-" && !is_stream(file)) return file + ".journal";
  }
  return fmt::format(
      "sweep-{:x}.journal",
      std::hash<std::string>()(fmt::format("{} {} {} {}", fmt::join(arguments.sweep.workloads, " "),
                                           fmt::join(arguments.sweep.varied, " "),
                                           arguments.sweep.points, arguments.platform)));
}

}  // namespace tvp
