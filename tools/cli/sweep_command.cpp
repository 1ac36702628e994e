#include "runtime/sweep/sweep.h"
#include "tools/cli/commands.h"
#include "tools/cli/terminal.h"

namespace tvp {

ExitCode sweep_command(const Arguments& arguments) {
  Terminal terminal;
  sweep(arguments.sweep_options(), terminal.listener(),
        [&](OutputFiles& files, Json json, const std::string& text, double simulate_seconds) {
          terminal.erase_bar();
          json["host"] = host_json(arguments.usage(0, simulate_seconds));
          deliver(arguments, files, json, text);
        });
  return kDone;
}

}  // namespace tvp
