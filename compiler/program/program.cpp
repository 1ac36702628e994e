#include "compiler/program/program.h"

namespace tvp {

SharedBytes Program::ram_for(const StepLaunch& launch) const {
  if (!launch.as_layer) return ram;
  std::vector<std::byte> copy(ram.data(), ram.data() + ram.size());
  for (const std::uint32_t field : layer_fields) store_unaligned(&copy[field], *launch.as_layer);
  return SharedBytes::adopt(std::move(copy));
}

}  // namespace tvp
