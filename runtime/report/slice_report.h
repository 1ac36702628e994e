#pragma once

#include "runtime/report/report.h"
#include "runtime/report/table.h"

namespace tvp {

// Nothing for a run on a lone chip.
void add_slice_json(const Report& report, Json& json);
void add_slice_lines(const Report& report, TextRows& lines);

}  // namespace tvp
