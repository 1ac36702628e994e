#pragma once

#include <string>

#include "tools/cli/commands.h"

namespace tvp {

// The platform of -p and --set, where each --set must have an effect in that use.
inline Platform platform_for(const Arguments& arguments, PlatformUse use,
                             std::string_view by_default = kDefaultPlatform) {
  return load_platform(arguments.platform.empty() ? std::string(by_default) : arguments.platform,
                       arguments.overrides, use);
}

}  // namespace tvp
