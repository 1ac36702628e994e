#include "runtime/report/page.h"
#include "runtime/validate/validate.h"
#include "runtime/validate/validation_report.h"
#include "tools/cli/commands.h"
#include "tools/cli/terminal.h"

namespace tvp {

ExitCode validate_command(const Arguments& arguments) {
  Validation validation = validate(arguments.files, arguments.validation, arguments,
                                   arguments.jobs_at_once(), Terminal().listener());
  Json& json = validation.json;
  OutputFiles files;
  if (!arguments.csv.empty())
    files.add(arguments.csv, [&](std::ostream& out) { write_validation_csv(json["rows"], out); });
  if (!arguments.html.empty())
    files.add(arguments.html, [&](std::ostream& out) { write_page("validation", json, out); });
  json["host"] = host_json(arguments.usage(0, validation.simulate_seconds));
  deliver(arguments, files, json, validation_text(json));
  return kDone;
}

}  // namespace tvp
