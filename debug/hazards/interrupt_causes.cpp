#include "debug/hazards/interrupt_causes.h"

#include <span>

#include "debug/inspect/memory_access.h"
#include "models/isa/board_registers.h"

namespace tvp::debug {
namespace {

std::uint64_t register_value(const ChipContext& chip, std::uint64_t core, std::uint64_t block,
                             const isa::Register& where, std::uint64_t index = 0) {
  std::uint64_t value = 0;
  peek(chip, isa::in_core(core, block + where.offset + index * where.stride),
       std::as_writable_bytes(std::span(&value, 1)).first(where.bytes));
  return value;
}

}  // namespace

std::vector<RingingAlarm> alarms_among(const ChipContext& chip, std::uint64_t core,
                                       std::uint64_t flags) {
  std::vector<RingingAlarm> alarms;
  for (std::uint64_t flag = 0; flag < isa::kFlagCount; ++flag) {
    if ((flags & bit(flag)) != 0)
      alarms.push_back(
          {core, flag, register_value(chip, core, isa::kSyncFlags, isa::kFlagAlarm, flag)});
  }
  return alarms;
}

std::vector<RingingAlarm> alarms_behind_source(const ChipContext& chip, std::uint64_t source) {
  const std::uint64_t core = (source - isa::kFirstCoreSource) / isa::kSourcesPerCore;
  if (core >= chip.config.cores || source != isa::source_of(core, isa::kFlagSource)) return {};
  return alarms_among(chip, core, register_value(chip, core, isa::kSyncFlags, isa::kFlagsRinging));
}

bool is_pending(const ChipContext& chip, std::uint64_t source) {
  return source < isa::source_of(chip.config.cores, isa::kEccSource) &&
         (register_value(chip, 0, isa::kPlic, isa::kPlicPending, source / 32) & bit(source % 32)) !=
             0;
}

std::vector<std::uint64_t> sources_behind_interrupt(const ChipContext& chip, std::uint64_t core) {
  const auto plic = [&](const isa::Register& where, std::uint64_t index) {
    return register_value(chip, core, isa::kPlic, where, index);
  };
  const std::uint64_t context = 2 * core;
  std::vector<std::uint64_t> sources;
  for (std::uint64_t first = 0; first < isa::source_of(chip.config.cores, isa::kEccSource);
       first += 32) {
    const std::uint64_t offered = plic(isa::kPlicPending, first / 32) &
                                  plic(isa::kPlicEnable, context * isa::kPlicWords + first / 32);
    for (std::uint64_t source = first; source < first + 32; ++source) {
      if ((offered & bit(source - first)) != 0 &&
          plic(isa::kPlicPriority, source) > plic(isa::kPlicThreshold, context))
        sources.push_back(source);
    }
  }
  return sources;
}

}  // namespace tvp::debug
