#pragma once

#include <memory>
#include <string>

#include "models/gpu/lanes/lane_functions.h"
#include "models/gpu/tensor/matrix_layouts.h"

namespace tvp::gpu {

// With the rows that each reads, before its guard. An address is two rows.
enum class Kind : std::uint8_t {
  kLanes,        // the operation's sources
  kNothing,      //
  kSpecial,      //
  kLoad,         // address
  kStore,        // address, words
  kAtomic,       // address, the operation's sources after the first
  kAsyncCopy,    // address, shared address, bytes to read
  kMatrixLoad,   // address, stride
  kMatrixStore,  // address, stride, fragment
  kProduct,      // left, right, addend
  kExchange,     // two rows of value, lane, clamp, members
  kAsyncCommit,  //
  kAsyncWait,    //
  kFence,        //
  kSleep,        // nanoseconds
  kBarrier,      // number, threads, predicate
  kCall,         // the callee's address, if it is not known
  kBranch,       // an index, if it has several targets
  kReturn,       //
  kExit,         //
  kTrap,         //
};

// clang-format off
enum class Special : std::uint8_t {
  kTidX, kTidY, kTidZ, kNtidX, kNtidY, kNtidZ, kCtaidX, kCtaidY, kCtaidZ, kNctaidX, kNctaidY, kNctaidZ,
  kLaneId, kWarpId, kWarps, kSmId, kSms, kGridId, kMaskEq, kMaskLe, kMaskLt, kMaskGe, kMaskGt,
  kDynamicShared, kTotalShared, kActiveMask, kClock, kClockHigh, kClock64, kTimer, kTimerLow, kTimerHigh
};
enum class Exchange : std::uint8_t {
  kUp, kDown, kButterfly, kIndex, kAll, kAny, kUniform, kBallot, kMatchAny, kMatchAll, kReduce, kSync
};
// clang-format on
enum class Arrival : std::uint8_t { kCount, kAll, kAny, kSync, kPass };
enum class Caching : std::uint8_t { kUsual, kReadOnly, kPastL1, kOrdered };

// kGlobal is the load/store unit too, but it closes while the memory system is backed up.
// clang-format off
enum class Pipe : std::uint8_t {
  kFp32, kInteger, kFp64, kSpecial, kTensor, kLoadStore, kGlobal, kNone, kCount
};
// clang-format on

// A unit's time is counted in these, so that 192 lanes take a whole number for a warp.
using Ticks = std::uint64_t;
inline constexpr Ticks kTicksPerCycle = 768;

struct Timing {
  Pipe pipe = Pipe::kNone;
  std::uint8_t stall = 0;   // cycles after the instruction before, where the compiler sets them
  std::uint16_t slots = 0;  // machine instructions; none if it folds into another
  std::uint32_t ticks = 0, special_ticks = 0;
  std::uint32_t latency = 0;
};

inline constexpr std::uint32_t kNowhere = 0xFFFFFFFF;

// Rows with a fixed use. Arguments and results pass through those that follow.
inline constexpr Row kStackRow = 0, kSinkRow = 1, kFirstArgumentRow = 2;

struct Instruction : LaneWork {
  Kind kind = Kind::kLanes;
  bool is_guarded = false, is_guard_negated = false;  // by the last of `reads`
  bool is_folded = false;
  std::uint8_t statements = 0;  // of PTX, that it completes
  std::uint8_t macs = 0;        // for each lane
  Timing timing = {};
  LaneFunction function = nullptr;
  std::uint32_t code_line = 0;  // in the instruction caches

  Space space = Space::kGeneric;
  Caching caching = Caching::kUsual;
  std::uint8_t bytes = 0;  // for each lane
  bool acquires = false;
  Special special = {};
  Exchange exchange = {};
  Arrival arrival = {};
  std::uint64_t offset = 0;  // from the address; for kAsyncWait, the groups that may still be open

  // Where it may go, and where lanes that part here meet again.
  std::vector<std::uint32_t> targets = {};
  std::uint32_t rejoin = kNowhere;

  std::shared_ptr<const MatrixTransfer> transfer = nullptr;
  std::shared_ptr<const MatrixProduct> product = nullptr;

  int line = 0;
  std::string text = {};

  std::size_t sources() const { return reads.size() - (is_guarded ? 1 : 0); }
  bool is_load() const { return kind == Kind::kLoad || kind == Kind::kMatrixLoad; }
  bool is_store() const { return kind == Kind::kStore || kind == Kind::kMatrixStore; }
};

// `factor` is its second source, if that is a literal.
Timing timing_of(const Instruction& instruction, std::optional<std::uint32_t> factor,
                 const GpuConfig& config, std::uint64_t clock);

// Whether the schedulers share one pipe of this kind, or each has its own.
bool is_shared(Pipe pipe, const GpuConfig& config);

}  // namespace tvp::gpu
