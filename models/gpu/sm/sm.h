#pragma once

#include "models/common/fault.h"
#include "models/gpu/sm/load_store_unit.h"

namespace tvp::gpu {

// A streaming multiprocessor. An instruction computes its values as it issues, and its results'
// rows are stamped with the cycle from which others may use them.
class Sm {
 public:
  Sm(ChipContext& chip, std::uint32_t number, std::uint64_t register_bytes);
  Sm(const Sm&) = delete;
  Sm& operator=(const Sm&) = delete;

  // A new job maps its own buffers.
  void begin_job();
  void begin_launch(RunningLaunch& running, Cycles now);
  void end_launch(Cycles now);
  // The next of the grid, if there is one and there is room.
  bool take_block(Cycles now);
  // The cycles from `begin` up to `end`. Throws Fault.
  void run(Cycles begin, Cycles end);
  // kUnknownCycle if it only waits.
  Cycles next_cycle() const;

  // Clears what the watchdog has seen of the warps, and returns whether all were stuck.
  bool take_verdict();
  // Of a warp that spins, or else of one that waits. Empty if there is none.
  std::string describe_stuck(bool spins) const;

  Sram& sram(Array array);
  Cycles busy_cycles(Pipe pipe) const;
  std::uint64_t instructions() const { return instructions_; }
  Cycles issue_cycles() const { return issue_cycles_ / schedulers_.size(); }

 private:
  // Lanes that ask the same address again and again yield after two repeats. Any other loop that
  // reads what
  // others may change yields after so many reads.
  static constexpr int kPatience = 1024;
  static constexpr auto kPipes = static_cast<std::size_t>(Pipe::kCount);

  struct Scheduler {
    Cycles next = kUnknownCycle, free = 0;
    Cycles since = 0;
    Stall reason = Stall::kIdle;
    std::vector<Warp*> warps;  // the oldest first
    std::size_t last = 0;
    std::array<PipeState*, kPipes> pipes = {};
    std::array<PipeState, kPipes> own_pipes;
    Tags code;
  };

  // sm.cpp
  void start_block(std::uint64_t number, Cycles now);
  void step(Scheduler& scheduler, Cycles now);
  Warp* pick(Scheduler& scheduler, Cycles now, Stamp& soonest) const;
  unsigned issue(Warp& warp, Scheduler& scheduler, Cycles now);
  Cycles book(const Timing& timing, Scheduler& scheduler, Cycles now);
  void prepare(Warp& warp, Cycles now);
  void fetch(Warp& warp, std::uint32_t line, Cycles now);
  static void refresh(Warp& warp);
  void wake(Warp& warp);
  void retire(Warp& warp, Cycles now);
  static void stamp_results(Warp& warp, const Instruction& instruction, Stamp time);
  void deliver(Warp& warp, const Instruction& instruction, const Due& due, Stall reason);
  void hold(Warp& warp, Due due, Stall reason);
  void check_registers(const Warp& warp, const Instruction& instruction, Mask lanes, Cycles now);
  std::string thread_name(const Warp& warp, int lane) const;

  // sm_control.cpp
  void execute(Warp& warp, const Instruction& instruction, Mask lanes, Cycles ready, Cycles now);
  void read_special(const Warp& warp, const Instruction& instruction, Mask lanes, Cycles now) const;
  void branch(Warp& warp, const Instruction& instruction, Mask lanes, Cycles now);
  void reach_barrier(Warp& warp, const Instruction& instruction, Cycles now);
  void arrive(Warp& warp, Cycles now);
  void release_if_full(ThreadBlock& block, std::uint32_t number, Cycles now);
  Mask meet(Warp& warp, const Instruction& instruction, Mask guarded_off = 0) const;
  void exchange(Warp& warp, const Instruction& instruction, Mask lanes, Cycles ready);

  // sm_memory.cpp
  void access_memory(Warp& warp, const Instruction& instruction, Mask lanes, Cycles now);
  static void count_poll(Warp& warp, const Access& access, Mask lanes);
  void copy_async(Warp& warp, Access& access, Mask lanes, Cycles now);
  void move_matrix(Warp& warp, const Instruction& instruction, Cycles now);
  void complete(Warp& warp, const Instruction& instruction, LoadStoreUnit::Outcome& outcome);

  ChipContext& chip_;
  const GpuConfig& config_;
  const SimdLanes& simd_ = simd_lanes();
  std::uint32_t number_;
  RunningLaunch* running_ = nullptr;
  KernelCounters* counters_ = nullptr;
  const Instruction* code_ = nullptr;
  std::vector<Scheduler> schedulers_;
  std::ptrdiff_t first_scheduler_ = 0;
  LoadStoreUnit memory_;
  Sram registers_;
  Tags code_tags_;
  std::vector<Cycles> code_arrivals_;
  std::vector<Warp> warps_;
  std::vector<ThreadBlock> blocks_;
  std::size_t running_blocks_ = 0;
  std::vector<Paths::Path> parts_;  // of the branch in hand
  std::uint64_t instructions_ = 0, issue_cycles_ = 0;
};

}  // namespace tvp::gpu
