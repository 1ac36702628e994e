#pragma once

#include <ostream>

#include "runtime/report/json.h"

namespace tvp {

Json error_summary(const Json& rows, const char* field);
std::string validation_text(const Json& json);
void write_validation_csv(const Json& rows, std::ostream& out);

}  // namespace tvp
