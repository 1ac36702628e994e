#pragma once

#include "tools/report/run_report.h"

namespace tvp {

// For a layer in which SparseCores looked up ids.
nlohmann::ordered_json sparse_json(const LayerCounters& counters, const RunReport& report);
// A table of those layers; empty if there are none.
std::string sparse_text(const RunReport& report);

}  // namespace tvp
