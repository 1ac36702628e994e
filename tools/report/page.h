#pragma once

#include <nlohmann/json_fwd.hpp>
#include <ostream>
#include <string_view>

#include "tools/report/run_report.h"

namespace tvp {

// One HTML file that needs nothing else. `kind` names the script in tools/report/page that draws
// `data`.
void write_page(std::string_view kind, const nlohmann::ordered_json& data, std::ostream& out);

// A run's JSON, cut down to what its page shows.
nlohmann::ordered_json run_page_data(const RunReport& report, const nlohmann::ordered_json& run);

// The text of a file in tools/report/page.
std::string_view page_part(std::string_view name);

}  // namespace tvp
