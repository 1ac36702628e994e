#include "models/gpu/lanes/lane_functions.h"

namespace tvp::gpu {

void evaluate_lanes(const LaneWork& work, std::size_t sources, const Registers& registers,
                    Mask lanes) {
  for_each_lane(lanes, [&](int lane) {
    Sources values = {};
    for (std::size_t row = 0, i = 0; row < sources; ++i) {
      values[i] = registers[work.reads[row++]][lane];
      if ((work.operation.wide_sources >> i & 1) != 0)
        values[i] |= std::uint64_t{registers[work.reads[row++]][lane]} << 32;
    }
    std::uint64_t result = evaluate(work.operation, values);
    for (const Row row : work.writes) {
      registers[row][lane] = static_cast<std::uint32_t>(result);
      result >>= 32;
    }
  });
}

}  // namespace tvp::gpu
