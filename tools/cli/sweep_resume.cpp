#include "tools/cli/sweep_resume.h"

#include <fmt/ranges.h>

#include "platforms/keys.h"
#include "support/input_error.h"

namespace tvp {

std::string stamped(const std::string& text) {
  std::error_code missing;
  const std::string file =
      std::filesystem::exists(text, missing) ? text : text.substr(text.find('=') + 1);
  const auto time = std::filesystem::last_write_time(file, missing);
  return missing ? text + "\n"
                 : fmt::format("{} {} {}\n", text, time.time_since_epoch().count(),
                               std::filesystem::file_size(file, missing));
}

std::string shared_facts(const Arguments& arguments) {
  const WorkloadOptions& workload = arguments.workload;
  std::string facts =
      fmt::format("{} {} {} {} {} {} {} {} {} {}\n", TVP_VERSION, workload.precision, workload.seed,
                  arguments.max_cycles, arguments.slice.shape, arguments.slice.is_twisted,
                  arguments.slice.parallel, arguments.fault_seed.value_or(workload.seed),
                  arguments.timing_only, arguments.outputs);
  for (const auto& list : {arguments.overrides,
                           workload.inputs,
                           workload.dims,
                           workload.dumped_tensors,
                           {arguments.platform, arguments.faults,
                            arguments.sweep.workloads.size() == 1 ? workload.workload : ""}}) {
    for (const std::string& text : list) facts += stamped(text);
  }
  return facts;
}

std::string platform_facts(const std::string& name) {
  try {
    Platform platform = load_platform(name.empty() ? std::string(kDefaultPlatform) : name);
    std::string facts;
    for (const Key& key : keys_of(platform)) facts += key.text() + " ";
    return facts;
  } catch (const InputError& error) {
    return error.what();
  }
}

std::string journal_path(const Arguments& arguments) {
  for (const std::string& file : {arguments.csv, arguments.json, arguments.html}) {
    std::error_code missing;
    if (!file.empty() && file != "-" && !file.starts_with("/dev/") &&
        !std::filesystem::is_other(file, missing))
      return file + ".journal";
  }
  return fmt::format(
      "sweep-{:x}.journal",
      std::hash<std::string>()(fmt::format("{} {} {} {}", fmt::join(arguments.sweep.workloads, " "),
                                           fmt::join(arguments.sweep.varied, " "),
                                           arguments.sweep.points, arguments.platform)));
}

}  // namespace tvp
