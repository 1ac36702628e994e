#pragma once

#include <cstdint>
#include <vector>

#include "models/tpu/chip_context.h"

// What a program can conclude from an interrupt. These read the chip's registers as a debugger
// does.
namespace tvp::debug {

// A flag that has reached the value of its alarm.
struct RingingAlarm {
  std::uint64_t core, flag, threshold;
};

// Those of a core's flags that have a bit in `flags`.
std::vector<RingingAlarm> alarms_among(const ChipContext& chip, std::uint64_t core,
                                       std::uint64_t flags);
// Those that hold a source of the PLIC high. There are none unless it is a core's flag source.
std::vector<RingingAlarm> alarms_behind_source(const ChipContext& chip, std::uint64_t source);

// Whether the PLIC holds a request of that source which no core has claimed yet.
bool is_pending(const ChipContext& chip, std::uint64_t source);
// The sources whose requests raise a core's external interrupt.
std::vector<std::uint64_t> sources_behind_interrupt(const ChipContext& chip, std::uint64_t core);

}  // namespace tvp::debug
