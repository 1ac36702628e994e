#include "runtime/report/json.h"
#include "runtime/report/table.h"
#include "support/input_error.h"
#include "support/text.h"
#include "tools/cli/commands.h"
#include "tools/pod/scheduler.h"

namespace tvp {
namespace {

Json outcome_json(const PodPlan& plan, const PodOutcome& outcome) {
  Json json = {{"utilisation", outcome.utilisation},     {"goodput", outcome.goodput},
               {"fragmentation", outcome.fragmentation}, {"seconds", outcome.seconds},
               {"mean_wait_seconds", outcome.mean_wait}, {"finished", outcome.finished},
               {"failures", outcome.failures},           {"restarts", outcome.restarts}};
  const auto time = [](const std::optional<double>& seconds) {
    return seconds ? Json(*seconds) : Json();
  };
  for (std::size_t i = 0; i < plan.jobs.size(); ++i) {
    const JobOutcome& job = outcome.jobs[i];
    Json entry = {{"name", plan.jobs[i].name},
                  {"slice", plan.jobs[i].slice.describe()},
                  {"arrival_seconds", plan.jobs[i].arrival},
                  {"start_seconds", time(job.start)},
                  {"end_seconds", time(job.end)},
                  {"restarts", job.restarts},
                  {"cubes", job.cubes}};
    for (const auto& [number, from, to] : job.circuits)
      entry["circuits"].push_back({number, from, to});
    json["jobs"].push_back(std::move(entry));
  }
  return json;
}

std::vector<std::string> row_of(const std::string& wiring, const PodOutcome& outcome) {
  const auto fixed = [](double value) { return fmt::format("{:.1f}", value); };
  return {wiring,
          fmt::format("{} of {}", outcome.finished, outcome.jobs.size()),
          fixed(outcome.seconds / 3600),
          fixed(outcome.mean_wait / 3600),
          grouped(outcome.restarts),
          fixed(100 * outcome.utilisation),
          fixed(100 * outcome.goodput),
          fixed(100 * outcome.fragmentation)};
}

}  // namespace

ExitCode pod_command(const Arguments& arguments) {
  require(!arguments.pod.lists_circuits || !arguments.json.empty(),
          "--circuits adds to the JSON, so it needs --json");
  const Platform platform = arguments.platform_for(PlatformUse::kPod).as_tpu("'pod'");
  const PodConfig& pod = platform.pod;
  require(pod.cube > 0, "{} has no optical switches: its pod.cube is 0", platform.name);
  require(!platform.ici.is_boardfly, "{}: its Boardfly network is not modelled", platform.name);
  const std::string& file = arguments.pod.jobs;
  const PodPlan plan = read_pod_plan(file, platform.ici, pod, arguments.seed);
  const int switches = OpticalPod(pod).switches();
  Json json = {{"platform", platform.name},
               {"workload", file},
               {"cubes", pod.cubes()},
               {"switches", switches}};
  TextRows rows = {{"wiring", "jobs done", "in hours", "mean wait, h", "restarts", "utilisation %",
                    "goodput %", "fragmentation %"}};
  const Stopwatch simulating;
  for (const std::string wiring : {"optical", "static"}) {
    const std::unique_ptr<Placement> placement =
        wiring == "optical" ? optical_placement(pod) : static_placement(pod);
    const PodOutcome outcome = in_context(file, [&] {
      return schedule_jobs(plan, pod, *placement, ~arguments.seed, arguments.pod.lists_circuits);
    });
    json[wiring] = outcome_json(plan, outcome);
    rows.push_back(row_of(wiring, outcome));
  }
  json["host"] = host_json(arguments.usage(0, simulating.seconds()));
  OutputFiles files;
  deliver(
      arguments, files, json,
      fmt::format("{} on {}: {} cubes, {} optical switches\n\n{}", printable(file),
                  printable(platform.name), pod.cubes(), switches, format_table(rows, "lrrrrrrr")));
  return kDone;
}

}  // namespace tvp
