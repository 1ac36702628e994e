#include <fcntl.h>
#include <fmt/ostream.h>
#include <unistd.h>

#include <set>

#include "platforms/fault_list.h"
#include "platforms/keys.h"
#include "runtime/workload/job_file.h"
#include "support/home_path.h"
#include "support/input_files.h"
#include "support/output_error.h"
#include "support/text.h"
#include "tools/cli/commands.h"
#include "tools/cli/platform_for.h"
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

// Returns notes on the keys that belong to another workload of the sweep.
std::vector<std::string> apply_point(const Point& point, const SweepPlan& plan,
                                     Arguments& arguments) {
  std::vector<std::string> notes;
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
      if (std::ranges::count(plan.knobs_of(workload.workload).dims, name) > 0) {
        workload.dims.push_back(fmt::format("{}={}", name, value));
      } else {
        notes.push_back(fmt::format("this workload has no {}", key));
      }
    } else if (key.starts_with("job.")) {
      workload.job_fields[key.substr(4)] = value;
      if (!is_job_file(workload.workload))
        notes.push_back(fmt::format("this workload has no {}", key));
    } else {
      arguments.overrides.push_back(fmt::format("{}={}", key, value));
    }
  }
  return notes;
}

// In a process of its own, which may change `arguments`.
std::string run_point(const SweepPlan& plan, std::size_t number, Arguments& arguments) {
  const int nowhere = open("/dev/null", O_RDWR);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) dup2(nowhere, stream);
  const std::vector<std::string> notes = apply_point(plan.at(number), plan, arguments);
  arguments.csv = arguments.html = "";
  // Values cost time and change no figure, so they are computed only where something uses them.
  arguments.timing_only =
      arguments.timing_only || (arguments.outputs.empty() && arguments.faults.empty() &&
                                platform_for(arguments, PlatformUse::kRun).mxu_model == "tlm");
  if (!arguments.outputs.empty()) arguments.outputs += fmt::format("/point{}", number);
  OutputFiles files;
  const Json run = run_workload(arguments, files).json;
  files.commit();
  Json row = point_json(run);
  for (const std::string& note : notes) row["notes"].push_back(note);
  return journal_entry(std::move(row), run);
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
  if (!is_varied("platform") &&
      std::ranges::none_of(keys, [&](const Key& key) { return is_varied(std::string(key.name)); }))
    platform_for(arguments, PlatformUse::kRun);
  if (!arguments.faults.empty()) for_each_fault(arguments.faults, [](const YAML::Node&, bool) {});
  if (!arguments.slice.shape.empty())
    in_context("--slice", [&] { parse_shape(arguments.slice.shape); });
  for (const std::string& input : arguments.workload.inputs)
    map_file(with_home_expanded(input.substr(input.find('=') + 1)));
  for (const std::string& dim : arguments.workload.dims) {
    require(std::ranges::any_of(arguments.sweep.workloads,
                                [&](const std::string& workload) {
                                  return std::ranges::count(plan.knobs_of(workload).dims,
                                                            split(dim, '=')[0]) > 0;
                                }),
            "--dim {}: no workload has that symbolic dimension", dim);
  }
}

// The varied value would take the option's place at every point.
void refuse_overridden_options(const SweepPlan& plan, const Arguments& arguments) {
  const auto refuse_if_varied = [&](const std::string& key, const std::string& option) {
    require(std::ranges::count(plan.keys(), key) == 0,
            "{} has no effect, since {} is varied; leave one of them out", option, key);
  };
  for (const std::string key : {"platform", "precision", "slice", "twist", "parallel", "seed"}) {
    if (arguments.given_options.contains("--" + key)) refuse_if_varied(key, "--" + key);
  }
  for (const std::string& assignment : arguments.overrides)
    refuse_if_varied(lower_case(trimmed(assignment.substr(0, assignment.find('=')))),
                     "--set " + assignment);
  for (const std::string& dim : arguments.workload.dims)
    refuse_if_varied("dim." + dim.substr(0, dim.find('=')), "--dim " + dim);
}

// One point's outputs appear before a later point reads its inputs, so those are recorded now.
void record_inputs_of_points(const SweepPlan& plan, const Arguments& arguments) {
  std::set<std::pair<std::string, std::string>> naming_files;
  for (std::size_t number = 0; number < plan.size(); ++number) {
    for (const auto& [key, value] : plan.at(number)) {
      if (key == "platform" || key.starts_with("job.")) naming_files.emplace(key, value);
    }
  }
  for (const std::string& workload : arguments.sweep.workloads) {
    for (const std::string& file : plan.knobs_of(workload).files) record_input(file);
    for (const auto& [key, value] : naming_files) {
      if (key != "platform" && is_job_file(workload)) record_input(path_beside(workload, value));
    }
  }
  for (const auto& [key, value] : naming_files) {
    try {
      if (key == "platform") load_platform(value);
    } catch (const OutputError&) {
      throw;
    } catch (const InputError&) {
      continue;  // its points will have this error in their rows
    }
  }
}

}  // namespace

ExitCode sweep_command(Arguments& arguments) {
  const SweepOptions& options = arguments.sweep;
  arguments.workload.workload = options.workloads.at(0);
  const SweepPlan plan(options.workloads, options.points, options.varied);
  refuse_overridden_options(plan, arguments);
  check_shared_options(plan, arguments);
  record_inputs_of_points(plan, arguments);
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
  ResumeCheck resume(arguments);
  std::vector<std::size_t> to_run;
  Json points = Json::array();
  for (std::size_t number = 0; number < plan.size(); ++number) {
    const Point point = plan.at(number);
    Json& row = points.emplace_back(Json{{"set", Json::object()}});
    for (const auto& [key, value] : point) row["set"][key] = value;
    const std::string* earlier = journal.find(resume.key_of(point, number));
    if (earlier != nullptr && resume.still_holds(*earlier)) {
      row.update(row_of_entry(*earlier));
    } else {
      to_run.push_back(number);
    }
  }
  const std::size_t resumed = plan.size() - to_run.size();
  if (resumed > 0)
    tell("note", fmt::format("resuming: {} of {} points are in {}", resumed, plan.size(),
                             journal_path(arguments)));

  const Stopwatch simulating;
  std::optional<ProgressBar> bar(std::in_place);
  std::size_t done = resumed;
  lead_sweep(to_run, jobs, at_once, cluster, [&](const ForkedJobs::Ended& ended) {
    for (const std::string& input : ended.inputs) record_input(input);
    require(ended.status != ForkedJobs::Ended::kUnwritten, "point {}: {}", ended.number,
            ended.text);
    // A point that never ran may fare better at the next start: its missing file may be there
    // then, or the host may have more memory.
    const bool has_run = ended.status == ForkedJobs::Ended::kReturned;
    points[ended.number].update(has_run ? row_of_entry(ended.text)
                                        : Json{{"error", ended.text}, {"notes", Json::array()}});
    if (const std::string folder = fmt::format("{}/point{}", arguments.outputs, ended.number);
        !arguments.outputs.empty() && points[ended.number].contains("error") &&
        std::filesystem::exists(folder))
      points[ended.number]["notes"].push_back(folder + " is from an earlier sweep, not this point");
    if (has_run) journal.add(resume.key_of(plan.at(ended.number), ended.number), ended.text);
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
