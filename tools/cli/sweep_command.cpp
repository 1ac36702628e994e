#include <fcntl.h>
#include <fmt/ostream.h>
#include <unistd.h>

#include "platforms/fault_list.h"
#include "platforms/keys.h"
#include "support/input_error.h"
#include "support/text.h"
#include "tools/cli/commands.h"
#include "tools/cli/sweep_resume.h"
#include "tools/report/json.h"
#include "tools/report/page.h"
#include "tools/report/progress_bar.h"
#include "tools/report/sweep_report.h"
#include "tools/sweep/dispatch.h"
#include "tools/sweep/journal.h"
#include "tools/sweep/sweep_plan.h"

namespace tvp {
namespace {

void apply_point(const Point& point, const SweepPlan& plan, Arguments& arguments) {
  WorkloadOptions& workload = arguments.workload;
  for (const auto& [key, value] : point) {
    const std::string word = lower_case(value);
    if (key == "workload") {
      workload.workload = value;
    } else if (key == "platform") {
      arguments.platform = value;
    } else if (key == "precision") {
      require(std::ranges::count(kPrecisions, word) > 0, "precision is one of {}, not '{}'",
              fmt::join(kPrecisions, ", "), value);
      workload.precision = word;
    } else if (key == "slice") {
      arguments.slice.shape = value;
    } else if (key == "twist") {
      require(word == "true" || word == "false", "twist is true or false, not '{}'", value);
      arguments.slice.is_twisted = word == "true";
    } else if (key == "parallel") {
      arguments.slice.parallel = replaced(value, "+", ",");
    } else if (key == "seed") {
      require(parse_address(value).has_value(), "seed is a whole number, not '{}'", value);
      workload.seed = parse_address(value).value();
    } else if (key.starts_with("dim.")) {
      const std::string name = key.substr(4);
      std::erase_if(workload.dims,
                    [&](const std::string& dim) { return dim.starts_with(name + "="); });
      if (std::ranges::count(plan.knobs_of(workload.workload).dims, name) > 0)
        workload.dims.push_back(fmt::format("{}={}", name, value));
    } else if (key.starts_with("job.")) {
      workload.job_fields[key.substr(4)] = value;
    } else {
      arguments.overrides.push_back(fmt::format("{}={}", key, value));
    }
  }
}

// In a process of its own, which may change `arguments`.
std::string run_point(const SweepPlan& plan, std::size_t number, Arguments& arguments) {
  const int nowhere = open("/dev/null", O_RDWR);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) dup2(nowhere, stream);
  apply_point(plan.at(number), plan, arguments);
  arguments.csv = arguments.html = "";
  // Values cost time and change no figure, so they are computed only where something uses them.
  arguments.timing_only =
      arguments.timing_only || (arguments.outputs.empty() && arguments.faults.empty() &&
                                arguments.chosen_platform().mxu_model == "tlm");
  if (!arguments.outputs.empty()) arguments.outputs += fmt::format("/point{}", number);
  OutputFiles files;
  const Json run = run_workload(arguments, files).json;
  files.commit();
  require(!run.contains("error"), "{}", run.value("error", ""));
  return point_json(run).dump();
}

// What would fail at every point is bad input, and no row.
void check_shared_options(const SweepPlan& plan, const Arguments& arguments) {
  const auto is_varied = [&](const std::string& key) {
    return std::ranges::count(plan.keys(), key) > 0;
  };
  if (!is_varied("platform"))
    load_platform(arguments.platform.empty() ? std::string(kDefaultPlatform) : arguments.platform);
  // A value may be legal only together with a varied one, but it must be legal for its key.
  Platform any;
  const std::vector<Key> keys = keys_of_either(any);
  for (const std::string& assignment : arguments.overrides) {
    const std::size_t equals = assignment.find('=');
    const auto key =
        std::ranges::find(keys, lower_case(trimmed(assignment.substr(0, equals))), &Key::name);
    if (key == keys.end() || equals == std::string::npos)
      load_platform(std::string(kDefaultPlatform), {assignment});
    in_context("--set " + assignment, [&] { key->set(assignment.substr(equals + 1)); });
  }
  if (!arguments.faults.empty()) for_each_fault(arguments.faults, [](const YAML::Node&, bool) {});
  if (!arguments.slice.shape.empty())
    in_context("--slice", [&] { parse_shape(arguments.slice.shape); });
  for (const std::string& input : arguments.workload.inputs)
    map_file(input.substr(input.find('=') + 1));
  for (const std::string& dim : arguments.workload.dims) {
    require(std::ranges::any_of(arguments.sweep.workloads,
                                [&](const std::string& workload) {
                                  return std::ranges::count(plan.knobs_of(workload).dims,
                                                            split(dim, '=')[0]) > 0;
                                }),
            "--dim {}: no workload has that symbolic dimension", dim);
  }
  OutputFiles never_committed;
  for (const std::string& file : {arguments.csv, arguments.html}) {
    if (std::error_code missing; !file.empty() && !std::filesystem::is_other(file, missing))
      never_committed.open(file);
  }
}

}  // namespace

ExitCode sweep_command(Arguments& arguments) {
  const SweepOptions& options = arguments.sweep;
  arguments.workload.workload = options.workloads.at(0);
  const SweepPlan plan(options.workloads, options.points, options.varied);
  check_shared_options(plan, arguments);
  ForkedJobs jobs([&](std::size_t number) { return run_point(plan, number, arguments); });
  Cluster* cluster = join_cluster();
  const std::size_t at_once =
      cluster != nullptr && arguments.jobs == 0 ? 1 : arguments.jobs_at_once();
  if (cluster != nullptr && cluster->rank() > 0) {
    follow_sweep(jobs, at_once, *cluster);
    cluster->finish();
    return kDone;
  }

  Journal journal(journal_path(arguments));
  std::string facts = shared_facts(arguments) + platform_facts(arguments.platform);
  for (const std::string& workload : options.workloads) {
    for (const std::string& file : plan.knobs_of(workload).files) facts += stamped(file);
  }
  facts = std::to_string(std::hash<std::string>()(facts));
  std::map<std::string, std::string> platforms;
  std::vector<std::uint64_t> keys;
  std::vector<std::size_t> to_run;
  Json points = Json::array();
  for (std::size_t number = 0; number < plan.size(); ++number) {
    std::string own = arguments.outputs.empty() ? facts : facts + std::to_string(number);
    Json& point = points.emplace_back(Json{{"set", Json::object()}});
    for (const auto& [key, value] : plan.at(number)) {
      point["set"][key] = value;
      own += fmt::format("{} {}", key, stamped(value));
      if (key == "platform" && !platforms.contains(value)) platforms[value] = platform_facts(value);
      if (key == "platform") own += platforms[value];
    }
    const std::string* earlier = journal.find(keys.emplace_back(std::hash<std::string>()(own)));
    earlier != nullptr ? point.update(Json::parse(*earlier)) : to_run.push_back(number);
  }
  const std::size_t resumed = plan.size() - to_run.size();
  if (resumed > 0)
    tell("note", fmt::format("resuming: {} of {} points are in {}", resumed, plan.size(),
                             journal_path(arguments)));

  const Stopwatch simulating;
  std::optional<ProgressBar> bar(std::in_place);
  std::size_t done = resumed;
  lead_sweep(to_run, jobs, at_once, cluster, [&](const ForkedJobs::Ended& ended) {
    using enum ForkedJobs::Ended::Status;
    const std::string result =
        ended.status == kReturned ? ended.text : json_text({{"error", ended.text}});
    points[ended.number].update(Json::parse(result));
    // What the host did to a point, such as running out of memory, is worth another try.
    if (ended.status == kReturned || ended.status == kRefused)
      journal.add(keys[ended.number], result);
    ++done;
    bar->update(static_cast<double>(done) / static_cast<double>(plan.size()),
                fmt::format("{} of {} points", done, plan.size()));
  });
  bar.reset();
  if (cluster != nullptr) cluster->finish();

  Json json = {{"platform", arguments.platform.empty() ? kDefaultPlatform : arguments.platform},
               {"workloads", options.workloads},
               {"points", points}};
  OutputFiles files;
  if (!arguments.csv.empty())
    files.add(arguments.csv, [&](std::ostream& out) { write_sweep_csv(plan.keys(), points, out); });
  if (!arguments.html.empty())
    files.add(arguments.html, [&](std::ostream& out) { write_page("sweep", json, out); });
  json["resumed"] = resumed;
  json["host"] = host_json(arguments.usage(0, simulating.seconds()));
  deliver(arguments, files, json, sweep_text(plan.keys(), points));
  journal.remove();
  return kDone;
}

}  // namespace tvp
