#pragma once

#include <ostream>

#include "runtime/report/json.h"

namespace tvp {

// The mean, the median and the worst of the rows' errors, and those of the roofline.
Json error_summary(const Json& rows);
std::string validation_text(const Json& json);
void write_validation_csv(const Json& rows, std::ostream& out);

}  // namespace tvp
