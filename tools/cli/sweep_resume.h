#pragma once

#include <string>

#include "tools/cli/commands.h"

namespace tvp {

// What decides whether a result in a sweep's journal still holds.

// With its time and size if it is a file, so that a result does not outlive a change to that.
std::string stamped(const std::string& text);

// All that every point's result depends on.
std::string shared_facts(const Arguments& arguments);

// All its keys, since it may extend files that have changed.
std::string platform_facts(const std::string& name);

// Beside the first file that the sweep writes, or else in the current folder.
std::string journal_path(const Arguments& arguments);

}  // namespace tvp
