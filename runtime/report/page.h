#pragma once

#include <nlohmann/json_fwd.hpp>
#include <ostream>
#include <string_view>

namespace tvp {

// One HTML file that needs nothing else. `kind` names the script in runtime/report/page that draws
// `data`.
void write_page(std::string_view kind, const nlohmann::ordered_json& data, std::ostream& out);

// The text of a file in runtime/report/page.
std::string_view page_part(std::string_view name);

}  // namespace tvp
