#include "runtime/validate/validate.h"

#include <fnmatch.h>

#include "runtime/validate/fitted_roofline.h"
#include "runtime/validate/validation_report.h"
#include "support/forked_jobs.h"
#include "support/input_error.h"
#include "support/stopwatch.h"
#include "support/text.h"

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
  if (simulated.peaks)
    row.update({{"peak_compute_seconds", simulated.peaks->compute},
                {"peak_memory_seconds", simulated.peaks->memory}});
  if (!simulated.notes.empty()) row["notes"] = simulated.notes;
  row["fitted"] = measurement.is_fitted;
  return row;
}

// Fits it on the rows that are marked as fitted, and gives each row its time and error.
Json add_roofline(Json& rows) {
  const auto peaks_of = [](const Json& row) {
    return PeakTimes{row["peak_compute_seconds"], row["peak_memory_seconds"]};
  };
  std::vector<RooflineRow> fitted;
  for (const Json& row : rows) {
    if (row["fitted"] && row.contains("peak_compute_seconds"))
      fitted.push_back({peaks_of(row), row["measured_seconds"]});
  }
  const Roofline roofline = fit_roofline(fitted);
  for (Json& row : rows) {
    if (!row.contains("peak_compute_seconds")) continue;
    const double seconds = roofline.seconds(peaks_of(row));
    row.update({{"roofline_seconds", seconds},
                {"roofline_error", 100 * (seconds / row["measured_seconds"].get<double>() - 1)}});
  }
  return {{"mxu_share", roofline.mxu_share},
          {"hbm_share", roofline.hbm_share},
          {"launch_seconds", roofline.launch_seconds}};
}

void mark_as_fitted(std::vector<Measurement>& measurements, const std::string& pattern) {
  bool has_matched = false;
  for (Measurement& one : measurements) {
    if (fnmatch(pattern.c_str(), one.name.c_str(), FNM_CASEFOLD) == 0)
      one.is_fitted = has_matched = true;
  }
  require(has_matched, "--fitted {}: no row has such a name; the first is called '{}'",
          printable(pattern), printable(measurements[0].name));
}

// The one that the options give, or else the preset of the row's chip.
Platform platform_of(const Measurement& one, const RunOptions& options) {
  if (!options.platform.empty() || one.chip.empty())
    return options.platform_for(PlatformUse::kValidate);
  return in_context(
      one.place, [&] { return options.platform_for(PlatformUse::kValidate, preset_of(one.chip)); });
}

}  // namespace

Validation validate(const std::vector<std::string>& files, const ValidateOptions& own,
                    const RunOptions& options, std::size_t jobs, const RunListener& listener) {
  std::vector<Measurement> measurements;
  std::map<std::string, Platform> platforms;  // by chip
  Json skipped = Json::array();
  for (const std::string& file : files) {
    for (Measurement& one : read_measurements({file, options.workload.precision, own.programs})) {
      if (!one.simulate) {
        skipped.push_back({{"name", one.name}, {"place", one.place}, {"reason", one.skipped}});
        continue;
      }
      if (!platforms.contains(one.chip)) platforms.emplace(one.chip, platform_of(one, options));
      if (!one.runs_on_gpus)
        in_context(one.place, [&] { platforms.at(one.chip).as_tpu("this kind of row"); });
      measurements.push_back(std::move(one));
    }
  }
  if (measurements.empty())
    throw InputError("{}: no row can be simulated: {}", skipped[0]["place"].get<std::string>(),
                     skipped[0]["reason"].get<std::string>());

  if (options.platform.empty() && platforms.contains(""))
    listener.note(fmt::format("no column names the chip, so it is taken as {}; -p names another",
                              platforms.at("").name));
  for (const std::string& pattern : own.fitted) mark_as_fitted(measurements, pattern);

  const Stopwatch simulating;
  Json rows(measurements.size(), Json());
  double done = 0;
  run_forked(
      measurements.size(), jobs,
      [&](std::size_t i) {
        const Measurement& one = measurements[i];
        return in_context(one.place, [&] {
          const Platform& whole = platforms.at(one.chip);
          return json_text(row_json(
              one, one.needs_whole_chips && one.cores == 0 ? whole : device_of(whole, one.cores)));
        });
      },
      [&](std::size_t i, const std::string& row) {
        rows[i] = Json::parse(row);
        for (const std::string note : rows[i].value("notes", Json::array()))
          listener.note(fmt::format("{}: {}", measurements[i].place, note));
        listener.progress(++done / static_cast<double>(measurements.size()), measurements[i].name);
      });

  const Json roofline = add_roofline(rows);
  Json json = error_summary(rows);
  json["roofline"].update(roofline);
  for (const bool is_fitted : {true, false}) {
    Json chosen = Json::array();
    std::ranges::copy_if(rows, std::back_inserter(chosen),
                         [&](const Json& row) { return row["fitted"] == is_fitted; });
    Json& group = json[is_fitted ? "fitted" : "left_out"] = error_summary(chosen);
    group["rows"] = chosen.size();
  }
  json.update({{"files", files}, {"rows", rows}, {"skipped", skipped}});
  for (const Json& row : skipped)
    listener.note(fmt::format("{}: skipped, since {}", row["place"].get<std::string>(),
                              row["reason"].get<std::string>()));
  return {std::move(json), simulating.seconds()};
}

}  // namespace tvp
