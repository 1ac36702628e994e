#include "runtime/worker/worker.h"
#include "support/input_error.h"
#include "support/text.h"
#include "tools/cli/commands.h"

namespace tvp {
namespace {

SweepOptions read_command_line(const std::vector<std::string>& words) {
  std::vector<const char*> argv = {"tensorvp"};
  for (const std::string& word : words) {
    require(word.find('\0') == std::string::npos, "an option has a null character");
    argv.push_back(word.c_str());
  }
  SweepOptions options;
  dispatch(static_cast<int>(argv.size()), argv.data(),
           [&](const Arguments& arguments) { options = arguments.sweep_options(); });
  return options;
}

}  // namespace

ExitCode worker_command(std::string_view socket) {
  worker::serve(parse_number<int>(socket).value_or(-1), read_command_line);
  return kDone;
}

}  // namespace tvp
