#pragma once

#include <optional>
#include <string>

#include "compiler/tpu/collectives/slice.h"
#include "platforms/platform.h"
#include "runtime/files/workload_options.h"

namespace tvp {

// Nothing for a lone chip. Throws InputError.
std::optional<Slice> choose_slice(const SliceOptions& options, const Platform& platform,
                                  bool needs_links);

}  // namespace tvp
