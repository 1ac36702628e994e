#include <fmt/ranges.h>

#include "support/input_error.h"
#include "support/text.h"
#include "tools/cli/commands.h"
#include "tools/report/memory_report.h"
#include "tools/report/progress_bar.h"

namespace tvp {
namespace {

// Sets the time of request i.
using Pacing = std::function<void(MemoryRequest&, std::uint64_t i)>;

Pacing pacing_of(const std::string& typed) {
  constexpr std::string_view kEvery = "every_";
  constexpr std::int64_t kLongestGap = 1'000'000;
  const std::string load = replaced(lower_case(typed), "-", "_");
  if (load.empty()) return [](MemoryRequest&, std::uint64_t) {};
  const bool is_serial = load == "serial" || load == "single";
  const std::int64_t gap = is_serial || load == "saturated" ? 0
                           : load.starts_with(kEvery)
                               ? parse_integer(load.substr(kEvery.size())).value_or(-1)
                               : -1;
  require(gap >= 0 && gap <= kLongestGap,
          "--load takes saturated, serial or every_N, with N up to {} clocks", kLongestGap);
  return [=](MemoryRequest& request, std::uint64_t i) {
    request.is_relative = is_serial && i > 0;
    request.clock = request.is_relative ? 1 : gap * i;
  };
}

Replay replay(RequestSource& source, const HbmConfig& config, const MemoryOptions& options) {
  constexpr std::uint64_t kRequestsAnUpdate = 1 << 16;
  const Pacing pace = pacing_of(options.load);
  Player player(config);
  ProgressBar bar;
  for (std::uint64_t i = 0; options.requests == 0 || i < options.requests; ++i) {
    std::optional<MemoryRequest> request = source.next();
    if (!request) break;
    pace(*request, i);
    player.offer(*request);
    if (i % kRequestsAnUpdate == 0) bar.update(source.share_done(), "");
  }
  return player.finish();
}

}  // namespace

ExitCode memory_command(const Arguments& arguments) {
  const MemoryOptions& options = arguments.memory;
  require(options.trace.empty() != options.pattern.empty(), "give either a trace or --pattern");
  const Platform platform = arguments.platform_for(PlatformUse::kMemory);
  const HbmConfig& config = platform.chip.hbm;
  const std::string& name = options.trace.empty() ? options.pattern : options.trace;
  const std::unique_ptr<RequestSource> source =
      options.trace.empty()
          ? make_pattern(name, config, options.request_bytes, options.requests, arguments.seed)
          : open_trace(name, config, options.request_bytes);
  const Stopwatch simulating;
  const Replay result = replay(*source, config, options);
  require(result.requests > 0, "{}: it holds no requests", name);

  nlohmann::ordered_json json = {{"platform", platform.name}, {"workload", name}};
  json.update(replay_json(result, config));
  json["host"] = host_json(arguments.usage(0, simulating.seconds()));
  if (result.dram.violations > 0) {
    json["error"] = fmt::format("commands break the protocol:\n  {}",
                                fmt::join(result.dram.first_violations, "\n  "));
    tell("error", json["error"].get<std::string>());
  }
  OutputFiles files;
  deliver(arguments, files, json,
          fmt::format("{} on {}\n\n{}", printable(name), printable(platform.name),
                      replay_text(result, config)));
  return result.dram.violations > 0 ? kSystemFailed : kDone;
}

}  // namespace tvp
