
#include "platforms/fault_file.h"
#include "support/input_error.h"
#include "support/text.h"
#include "tools/cli/commands.h"
#include "tools/cli/platform_for.h"
#include "tools/memory/campaign.h"
#include "tools/report/json.h"
#include "tools/report/progress_bar.h"
#include "tools/report/table.h"

namespace tvp {
namespace {

std::vector<PlannedFault> faults_of(const Arguments& arguments, const ChipConfig& chip,
                                    const Program& program) {
  if (!arguments.faults.empty()) return read_fault_file(arguments.faults, chip, program);
  const PlannedFault strike = {.ranges = loaded_ranges(program), .drawn_bits = PlannedFault::kBeam};
  require(!strike.ranges.empty(), "the workload has no weights or inputs to strike; give --faults");
  return {strike};
}

// On: as the platform has it, but at least SECDED. Off: none anywhere.
ChipConfig with_ecc(ChipConfig chip, bool is_on) {
  for (Ecc* ecc : {&chip.hbm.ecc, &chip.cmem.ecc, &chip.vmem.ecc, &chip.smem.ecc})
    *ecc = !is_on ? Ecc::kNone : *ecc == Ecc::kNone ? Ecc::kSecded : *ecc;
  return chip;
}

// Also adds three columns to the table.
Json tabulate(const std::vector<Trial>& trials, const Campaign& campaign, TextRows& rows) {
  Json json;
  for (std::size_t outcome = 0; outcome < kOutcomeNames.size(); ++outcome) {
    const std::uint64_t count =
        std::ranges::count(trials, static_cast<Outcome>(outcome), &Trial::outcome);
    const double share = static_cast<double>(count) / static_cast<double>(trials.size());
    const auto [low, high] = confidence_interval(count, trials.size());
    json[kOutcomeNames[outcome]] = {
        {"count", count}, {"share", share}, {"low", low}, {"high", high}};
    std::vector<std::string>& row = rows[outcome + 1];
    row.insert(row.end(), {grouped(count), fmt::format("{:.1f}", 100 * share),
                           fmt::format("{:.1f}-{:.1f}", 100 * low, 100 * high)});
  }
  for (std::size_t i = 0; i < trials.size(); ++i) {
    json["trials"].push_back(
        {{"fault_seed", campaign.seed_of(i)},
         {"outcome", kOutcomeNames[static_cast<std::size_t>(trials[i].outcome)]},
         {"error", std::min(trials[i].error, std::numeric_limits<double>::max())}});
  }
  return json;
}

}  // namespace

ExitCode campaign_command(const Arguments& arguments) {
  const CampaignOptions& options = arguments.campaign;
  const Platform platform = platform_for(arguments, PlatformUse::kCampaign).as_tpu("'campaign'");
  require(platform.mxu_model == "tlm", "a campaign runs with mxu.model=tlm");
  const std::string& name = arguments.workload.workload;
  Workload workload = prepare_workload(arguments.workload, platform, {});
  require(!workload.program.firmware, "{}: firmware has no outputs to compare; use 'run --faults'",
          arguments.workload.workload);
  require(workload.program.stages.empty(), "{}: faults cannot be planted in a topology", name);
  const Program& program = workload.program;
  const NamedTensors inputs = in_context(name, [&] {
    return complete_inputs(program, std::move(workload.inputs), arguments.seed, false,
                           workload.notes);
  });
  const Campaign campaign = {program,
                             inputs,
                             faults_of(arguments, with_ecc(platform.chip, true), program),
                             options.trials,
                             arguments.fault_seed.value_or(arguments.seed),
                             options.tolerance,
                             arguments.jobs_at_once()};
  if (std::ranges::all_of(campaign.faults, [](const PlannedFault& fault) {
        return !fault.bits.empty() && fault.mean_interval == 0;
      }))
    workload.notes.emplace_back("no fault has random_bits or a rate, so all trials are alike");
  for (const std::string& note : workload.notes) tell("note", note);

  Json json = {{"platform", platform.name},
               {"workload", name},
               {"trials", options.trials},
               {"tolerance", options.tolerance}};
  TextRows rows = {{"outcome", "ECC on", "%", "95% interval", "ECC off", "%", "95% interval"}};
  for (const char* outcome : kOutcomeNames) rows.push_back({replaced(outcome, "_", " ")});
  const Stopwatch simulating;
  std::optional<ProgressBar> bar(std::in_place);
  double done = 0;
  for (const bool is_on : {true, false}) {
    const auto on_trial = [&] {
      bar->update(++done / static_cast<double>(2 * options.trials), is_on ? "ECC on" : "ECC off");
    };
    const std::vector<Trial> trials =
        in_context(name, [&] { return campaign.run(with_ecc(platform.chip, is_on), on_trial); });
    json[is_on ? "ecc_on" : "ecc_off"] = tabulate(trials, campaign, rows);
  }
  bar.reset();
  json["host"] = host_json(arguments.usage(workload.compile_seconds, simulating.seconds()));
  json["notes"] = workload.notes;
  OutputFiles files;
  deliver(arguments, files, json,
          fmt::format("{} on {}, {} trials of {}\n\n{}", printable(name), printable(platform.name),
                      grouped(options.trials),
                      arguments.faults.empty() ? "one particle strike on the weights and inputs"
                                               : printable(arguments.faults),
                      format_table(rows, "lrrrrrr")));
  return kDone;
}

}  // namespace tvp
