#pragma once

#include "tools/report/run_report.h"

namespace tvp {

// Nothing for a run on a lone chip.
void add_slice_json(const RunReport& report, nlohmann::ordered_json& json);
std::string slice_text(const RunReport& report);

}  // namespace tvp
