#include <fmt/format.h>

#include "runtime/report/json.h"
#include "runtime/report/table.h"
#include "support/text.h"
#include "tools/cli/commands.h"
#include "tools/cli/terminal.h"

namespace tvp {
namespace {

// Also adds three columns to the table.
Json tabulate(const std::vector<Trial>& trials, TextRows& rows) {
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
  for (const Trial& trial : trials) {
    json["trials"].push_back(
        {{"fault_seed", trial.fault_seed},
         {"outcome", kOutcomeNames[static_cast<std::size_t>(trial.outcome)]},
         {"error", std::min(trial.error, std::numeric_limits<double>::max())}});
  }
  return json;
}

}  // namespace

ExitCode campaign_command(const Arguments& arguments) {
  const CampaignOptions& options = arguments.campaign;
  const Campaign campaign =
      run_campaign(arguments, options, arguments.jobs_at_once(), Terminal().listener());
  const std::string& name = arguments.workload.workload;
  Json json = {{"platform", campaign.platform},
               {"workload", name},
               {"trials", options.trials},
               {"tolerance", options.tolerance}};
  TextRows rows = {{"outcome", "ECC on", "%", "95% interval", "ECC off", "%", "95% interval"}};
  for (const char* outcome : kOutcomeNames) rows.push_back({replaced(outcome, "_", " ")});
  json["ecc_on"] = tabulate(campaign.with_ecc, rows);
  json["ecc_off"] = tabulate(campaign.without_ecc, rows);
  json["host"] = host_json(arguments.usage(campaign.compile_seconds, campaign.simulate_seconds));
  json["notes"] = campaign.notes;
  OutputFiles files;
  deliver(arguments, files, json,
          fmt::format("{} on {}, {} trials of {}\n\n{}", printable(name),
                      printable(campaign.platform), grouped(options.trials),
                      arguments.faults.empty() ? "one particle strike on the weights and inputs"
                                               : printable(arguments.faults),
                      format_table(rows, "lrrrrrr")));
  return kDone;
}

}  // namespace tvp
