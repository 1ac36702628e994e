#pragma once

#include "runtime/session/machine.h"

namespace tvp {

// Before the run: adds the inputs that the options leave out. Throws InputError for an option that
// does not suit the executable.
Launch checked_launch(std::shared_ptr<const Executable> executable, LaunchOptions options,
                      const Platform& platform, const std::vector<int>& chips);

// After the run: adds the notes on what happened. Throws InputError if an input was at fault.
void explain_result(const Launch& launch, Result& result);

}  // namespace tvp
