#pragma once

#include "runtime/report/report.h"

namespace tvp {

// For a layer in which SparseCores looked up ids.
Json sparse_json(const LayerCounters& counters, const Report& report);
// A table of those layers; empty if there are none.
std::string sparse_text(const Report& report);

}  // namespace tvp
