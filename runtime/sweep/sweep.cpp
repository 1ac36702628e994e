#include "runtime/sweep/sweep.h"

#include <fcntl.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include "runtime/files/job_file.h"
#include "runtime/report/page.h"
#include "runtime/run/run.h"
#include "runtime/sweep/dispatch.h"
#include "runtime/sweep/journal.h"
#include "runtime/sweep/sweep_checks.h"
#include "runtime/sweep/sweep_report.h"
#include "runtime/sweep/sweep_resume.h"
#include "support/input_error.h"
#include "support/input_files.h"
#include "support/stopwatch.h"
#include "support/text.h"

namespace tvp {
namespace {

// Returns notes on the keys that belong to another workload of the sweep.
std::vector<std::string> apply_point(const Point& point, const SweepPlan& plan,
                                     RunOptions& options) {
  std::vector<std::string> notes;
  WorkloadOptions& workload = options.workload;
  for (const auto& [key, value] : point) {
    const std::string word = lower_case(value);
    if (key == "workload") {
      workload.workload = value;
    } else if (key == "platform") {
      options.platform = value;
    } else if (key == "precision") {
      require(std::ranges::count(kPrecisions, word) > 0, "precision is one of {}, not '{}'",
              fmt::join(kPrecisions, ", "), value);
      workload.precision = word;
    } else if (key == "slice") {
      workload.slice.shape = value;
    } else if (key == "twist") {
      require(word == "true" || word == "false", "twist is true or false, not '{}'", value);
      workload.slice.is_twisted = word == "true";
    } else if (key == "parallel") {
      workload.slice.parallel = replaced(value, "+", ",");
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
      options.overrides.push_back(fmt::format("{}={}", key, value));
    }
  }
  return notes;
}

// In a process of its own.
std::string run_point(const SweepPlan& plan, std::size_t number, const SweepOptions& shared,
                      Fingerprints& fingerprints) {
  const int nowhere = open("/dev/null", O_RDWR);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) dup2(nowhere, stream);
  RunOptions options = shared.run;
  options.workload.workload = shared.workloads.at(0);
  const std::vector<std::string> notes = apply_point(plan.at(number), plan, options);
  options.csv = options.html = "";
  options.skips_unused_values = !shared.computes_values;
  if (!options.outputs.empty()) options.outputs += fmt::format("/point{}", number);
  OutputFiles files;
  const RunOutcome outcome = run(options, files);
  const Json& json = outcome.json;
  files.commit();
  if (shared.on_point) shared.on_point(number, outcome);
  Json row = point_json(json);
  for (const std::string& note : notes) row["notes"].push_back(note);
  return journal_entry(std::move(row), json, fingerprints);
}

void fill_row(const ForkedJobs::Ended& ended, const std::string& outputs, Json& row) {
  for (const std::string& input : ended.inputs) record_input(input);
  require(ended.status != ForkedJobs::Ended::kUnwritten, "point {}: {}", ended.number, ended.text);
  row.update(ended.status == ForkedJobs::Ended::kReturned
                 ? row_of_entry(ended.text)
                 : Json{{"error", ended.text}, {"notes", Json::array()}});
  if (const std::string folder = fmt::format("{}/point{}", outputs, ended.number);
      !outputs.empty() && row.contains("error") && std::filesystem::exists(folder))
    row["notes"].push_back(folder + " is from an earlier sweep, not this point");
}

// Gives each point a row, filled if the journal's result still holds. Returns the other points.
std::vector<std::size_t> resume_points(const SweepPlan& plan, const std::optional<Journal>& journal,
                                       ResumeCheck& resume, Json& rows) {
  std::vector<std::size_t> to_run;
  for (std::size_t number = 0; number < plan.size(); ++number) {
    const Point point = plan.at(number);
    Json& row = rows.emplace_back(Json{{"set", Json::object()}});
    for (const auto& [key, value] : point) row["set"][key] = value;
    const std::string* earlier = journal ? journal->find(resume.key_of(point, number)) : nullptr;
    if (earlier != nullptr && resume.still_holds(*earlier)) {
      row.update(row_of_entry(*earlier));
    } else {
      to_run.push_back(number);
    }
  }
  return to_run;
}

}  // namespace

void sweep(const SweepOptions& options, const RunListener& listener, const SweepDelivery& deliver) {
  const RunOptions& shared = options.run;
  const SweepPlan plan(options.workloads, options.points, options.varied);
  require(shared.workload.tensors.empty() || options.on_point,
          "a sweep takes its inputs from files, which its journal can check");
  check_sweep(plan, options);
  Fingerprints fingerprints;
  for (const auto& [path, stamp] : recorded_inputs()) fingerprints.of(path);
  ForkedJobs jobs(
      [&](std::size_t number) { return run_point(plan, number, options, fingerprints); });
  Cluster* cluster = options.on_point ? nullptr : join_cluster();
  const std::size_t at_once = options.jobs > 0     ? options.jobs
                              : cluster != nullptr ? 1
                                                   : usable_cores();
  if (cluster != nullptr && cluster->rank() > 0) {
    follow_sweep(jobs, at_once, *cluster);
    return cluster->finish();
  }

  std::optional<Journal> journal;
  if (!options.on_point) journal.emplace(journal_path(options));
  ResumeCheck resume(options, fingerprints);
  Json rows = Json::array();
  const std::vector<std::size_t> to_run = resume_points(plan, journal, resume, rows);
  const std::size_t resumed = plan.size() - to_run.size();
  if (resumed > 0)
    listener.note(fmt::format("resuming: {} of {} points are in {}", resumed, plan.size(),
                              journal_path(options)));

  const Stopwatch simulating;
  std::size_t done = resumed;
  lead_sweep(to_run, jobs, at_once, cluster, [&](const ForkedJobs::Ended& ended) {
    fill_row(ended, shared.outputs, rows[ended.number]);
    // A point that never ran may fare better at the next start: its missing file may be there
    // then, or the host may have more memory.
    if (journal && ended.status == ForkedJobs::Ended::kReturned)
      journal->add(resume.key_of(plan.at(ended.number), ended.number), ended.text);
    ++done;
    listener.progress(static_cast<double>(done) / static_cast<double>(plan.size()),
                      fmt::format("{} of {} points", done, plan.size()));
  });
  if (cluster != nullptr) cluster->finish();

  Json json = {{"platform", shared.platform.empty() ? kDefaultPlatform : shared.platform},
               {"workloads", options.workloads},
               {"points", rows}};
  OutputFiles files;
  if (!shared.csv.empty())
    files.add(shared.csv, [&](std::ostream& out) { write_sweep_csv(plan.keys(), rows, out); });
  if (!shared.html.empty())
    files.add(shared.html, [&](std::ostream& out) { write_page("sweep", json, out); });
  json["resumed"] = resumed;
  deliver(files, std::move(json), sweep_text(plan.keys(), rows), simulating.seconds());
  if (journal) journal->remove();
}

}  // namespace tvp
