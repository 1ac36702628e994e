#pragma once

#include <cstdint>
#include <string_view>

// Memory-mapped registers. Each is 64 bits wide, and is read or written whole.
namespace tvp::isa {

struct Register {
  std::string_view name;
  std::uint64_t offset;
  // An array of registers, `stride` bytes apart.
  std::uint64_t count = 1;
  std::uint64_t stride = 8;
};

// At kCoreRegisters.
inline constexpr Register kCoreId{"CORE_ID", 0x00};
inline constexpr Register kCoreCount{"CORE_COUNT", 0x08};
inline constexpr Register kChipId{"CHIP_ID", 0x10};
inline constexpr Register kHalt{"HALT", 0x18};  // stops the core, with the value as its status

// At kIssuePort. A command is put together in the stage, then pushed into a queue.
inline constexpr Register kFetch{"FETCH", 0x00};  // copies the command at this address to the stage
inline constexpr Register kPush{"PUSH", 0x08};    // takes a queue's number; stalls while it is full
inline constexpr std::uint64_t kStageOffset = 0x40;

// At kSyncFlags.
inline constexpr std::uint64_t kFlagCount = 64;
inline constexpr Register kFlagValue{"FLAG_VALUE", 0x00, kFlagCount, 0x20};
inline constexpr Register kFlagAdd{"FLAG_ADD", 0x08, kFlagCount, 0x20};
// Stalls until the flag has reached the value written.
inline constexpr Register kFlagWait{"FLAG_WAIT", 0x10, kFlagCount, 0x20};

// At kEccRegisters. Each core has its own log of the whole chip's errors.
inline constexpr Register kEccStatus{"ECC_STATUS", 0x00};  // writing a 1 clears a bit
inline constexpr Register kEccEnable{"ECC_ENABLE", 0x08};  // the status bits that interrupt
inline constexpr std::uint64_t kEccCorrectedBit = 1;
inline constexpr std::uint64_t kEccUncorrectableBit = 2;
// Of the first error since the status was clear; an uncorrectable one replaces a corrected one.
inline constexpr Register kEccAddress{"ECC_ADDRESS", 0x10};
inline constexpr Register kEccSyndrome{"ECC_SYNDROME", 0x18};
inline constexpr Register kEccCorrected{"ECC_CORRECTED", 0x20};
inline constexpr Register kEccUncorrectable{"ECC_UNCORRECTABLE", 0x28};
inline constexpr Register kEccRetired{"ECC_RETIRED", 0x30};

// At kHostRegisters.
inline constexpr Register kLaunch{"LAUNCH", 0x00};  // starts every core at this address
inline constexpr Register kStatus{"STATUS", 0x08};
inline constexpr Register kRunCycles{"RUN_CYCLES", 0x10};  // from launch to the last halt

enum class ChipStatus : std::uint8_t { kIdle, kRunning, kDone, kFaulted };

}  // namespace tvp::isa
