// The parts of a report that only a GPU has.
#pragma once

#include "runtime/report/report.h"
#include "runtime/report/table.h"

namespace tvp {

LayerReport gpu_layer(const Result& result, std::size_t number);
// As LayerReport::gpu has them, over all kernels.
Json gpu_totals(const Result& result);
// The layer's cycles, by what the schedulers spent them on.
Json gpu_time_json(const LayerReport& layer);

std::string gpu_table(const Report& report);
// Each has a heading and a text.
TextRows gpu_lines(const Report& report);
void write_gpu_csv(const Report& report, std::ostream& out);

}  // namespace tvp
