#include "runtime/sweep/sweep.h"
#include "tools/cli/commands.h"
#include "tools/cli/terminal.h"

namespace tvp {

ExitCode sweep_command(const Arguments& arguments) {
  SweepOptions options = arguments.sweep;
  options.run = static_cast<const RunOptions&>(arguments);
  options.json = arguments.json;
  options.jobs = arguments.jobs;
  options.given_options = arguments.given_options;
  Terminal terminal;
  sweep(options, terminal.listener(),
        [&](OutputFiles& files, Json json, const std::string& text, double simulate_seconds) {
          terminal.erase_bar();
          json["host"] = host_json(arguments.usage(0, simulate_seconds));
          deliver(arguments, files, json, text);
        });
  return kDone;
}

}  // namespace tvp
