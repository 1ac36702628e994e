#include <iostream>

#include "runtime/run/run.h"
#include "tools/cli/commands.h"
#include "tools/cli/terminal.h"

namespace tvp {

ExitCode run_command(const Arguments& arguments) {
  Terminal terminal;
  RunListener listener = terminal.listener();
  listener.console = arguments.json == "-" ? &std::cerr : &std::cout;
  listener.console_input = &std::cin;
  listener.log = &std::cerr;
  OutputFiles files;
  auto [result, json, text] = run(arguments, files, listener, arguments.seconds_so_far());
  terminal.erase_bar();
  if (result.fault) tell("error", result.fault->message);
  // Standard output is the firmware's own.
  if (result.executable->program.firmware && arguments.json != "-")
    std::cerr << std::exchange(text, "");
  deliver(arguments, files, json, text);
  return result.fault ? kSystemFailed : kDone;
}

}  // namespace tvp
