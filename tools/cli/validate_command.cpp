#include "support/forked_jobs.h"
#include "support/input_error.h"
#include "tools/cli/commands.h"
#include "tools/cli/platform_for.h"
#include "tools/report/json.h"
#include "tools/report/page.h"
#include "tools/report/progress_bar.h"
#include "tools/report/validation_report.h"
#include "tools/validate/measurement.h"

namespace tvp {
namespace {

std::string preset_of(std::string chip) {
  if (chip.ends_with("_sxm")) chip.resize(chip.rfind('_'));  // the presets are the SXM boards
  if (chip.starts_with("tpu-") || chip.starts_with("gpu-")) return chip;
  return (std::ranges::count(preset_names(), "gpu-" + chip) > 0 ? "gpu-" : "tpu-") + chip;
}

// A program on some of a chip's cores has their share of the HBM.
Platform device_of(Platform platform, std::uint64_t wanted) {
  ChipConfig& chip = platform.chip;
  const std::uint64_t cores = wanted > 0 ? wanted : std::min(platform.device_cores, chip.cores);
  require(cores <= chip.cores, "it ran on {} cores, and {} has {}", cores, platform.name,
          chip.cores);
  if (cores == 0) return platform;
  chip.hbm.stacks = ceil_div(chip.hbm.stacks * cores, chip.cores);
  chip.cores = cores;
  return platform;
}

Json row_json(const Measurement& measurement, const Platform& platform) {
  const Simulated simulated = measurement.simulate(platform);
  const double measured =
      measurement.seconds + measurement.cycles / static_cast<double>(platform.chip.clock);
  Json row = {{"name", measurement.name},
              {"place", measurement.place},
              {"platform", platform.name},
              {"measured_seconds", measured},
              {"simulated_seconds", simulated.seconds},
              {"error", 100 * (simulated.seconds / measured - 1)}};
  if (simulated.roofline_seconds)
    row.update({{"roofline_seconds", *simulated.roofline_seconds},
                {"roofline_error", 100 * (*simulated.roofline_seconds / measured - 1)}});
  return row;
}

}  // namespace

ExitCode validate_command(const Arguments& arguments) {
  std::vector<Measurement> measurements;
  std::map<std::string, Platform> platforms;  // by chip
  Json skipped = Json::array();
  for (const std::string& file : arguments.files) {
    for (Measurement& one : read_measurements(file, arguments.workload.precision)) {
      if (!one.simulate) {
        skipped.push_back({{"name", one.name}, {"place", one.place}, {"reason", one.skipped}});
        continue;
      }
      const bool is_named = arguments.platform.empty() && !one.chip.empty();
      if (!platforms.contains(one.chip))
        platforms.emplace(one.chip, !is_named ? platform_for(arguments, PlatformUse::kValidate)
                                              : in_context(one.place, [&] {
                                                  return load_platform(preset_of(one.chip),
                                                                       arguments.overrides,
                                                                       PlatformUse::kValidate);
                                                }));
      if (!one.runs_on_gpus)
        in_context(one.place, [&] { platforms.at(one.chip).as_tpu("this kind of row"); });
      measurements.push_back(std::move(one));
    }
  }
  if (measurements.empty())
    throw InputError("{}: no row can be simulated: {}", skipped[0]["place"].get<std::string>(),
                     skipped[0]["reason"].get<std::string>());

  const Stopwatch simulating;
  Json rows(measurements.size(), Json());
  std::optional<ProgressBar> bar(std::in_place);
  double done = 0;
  run_forked(
      measurements.size(), arguments.jobs_at_once(),
      [&](std::size_t i) {
        const Measurement& one = measurements[i];
        return in_context(one.place, [&] {
          return json_text(row_json(one, device_of(platforms.at(one.chip), one.cores)));
        });
      },
      [&](std::size_t i, const std::string& row) {
        rows[i] = Json::parse(row);
        bar->update(++done / static_cast<double>(measurements.size()), measurements[i].name);
      });
  bar.reset();

  Json json = error_summary(rows, "error");
  json.update({{"roofline", error_summary(rows, "roofline_error")},
               {"files", arguments.files},
               {"rows", rows},
               {"skipped", skipped}});
  for (const Json& row : skipped)
    tell("note", fmt::format("{}: skipped, since {}", row["place"].get<std::string>(),
                             row["reason"].get<std::string>()));
  OutputFiles files;
  if (!arguments.csv.empty())
    files.add(arguments.csv, [&](std::ostream& out) { write_validation_csv(rows, out); });
  if (!arguments.html.empty())
    files.add(arguments.html, [&](std::ostream& out) { write_page("validation", json, out); });
  json["host"] = host_json(arguments.usage(0, simulating.seconds()));
  deliver(arguments, files, json, validation_text(json));
  return kDone;
}

}  // namespace tvp
