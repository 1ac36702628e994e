#pragma once

#include <map>
#include <string>
#include <string_view>

namespace tvp {

// The files in presets/, by name. The build compiles them in, so the program needs no data folder.
const std::map<std::string, std::string_view>& preset_texts();

}  // namespace tvp
