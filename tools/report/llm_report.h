#pragma once

#include <deque>

#include "tools/report/run_report.h"

namespace tvp {

nlohmann::ordered_json llm_json(const RunReport& report);
std::string llm_text(const RunReport& report);

// The layers that differ only by a number in their names, as one. `named` keeps what those point
// to.
std::vector<LayerReport> grouped_layers(const RunReport& report, std::deque<Layer>& named);

}  // namespace tvp
