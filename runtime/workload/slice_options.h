#pragma once

#include <optional>
#include <string>

#include "compiler/tpu/collectives/slice.h"
#include "platforms/platform.h"

namespace tvp {

// What the command line says about the chips to run on.
struct SliceOptions {
  std::string shape;
  bool is_twisted = false;
  std::string parallel;
  std::string faults;
};

// Nothing for a lone chip. Throws InputError.
std::optional<Slice> choose_slice(const SliceOptions& options, const Platform& platform,
                                  bool needs_links);

}  // namespace tvp
