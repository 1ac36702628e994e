#pragma once

#include "runtime/report/report.h"
#include "runtime/report/table.h"

namespace tvp {

Json llm_json(const Report& report);
// Nothing unless it is a language model's job.
void add_llm_lines(const Report& report, TextRows& lines);

// The layers that differ only by a number in their names, as one.
std::vector<LayerReport> grouped_layers(const Report& report);

}  // namespace tvp
