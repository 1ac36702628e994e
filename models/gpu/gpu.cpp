#include "models/gpu/gpu.h"

#include <fmt/format.h>

#include <cmath>

#include "models/gpu/sm/sm.h"
#include "models/memory/hbm.h"
#include "support/callback.h"
#include "support/huge_heap.h"
#include "support/input_error.h"

namespace tvp::gpu {
namespace {

constexpr std::uint64_t kMostDramPorts = 32;

// The chip, and the front end that hands its SMs their blocks.
class Gpu : public sc_core::sc_module {
 public:
  Gpu(const sc_core::sc_module_name& name, const GpuBoard& board, const GpuJob& job,
      const GpuRunOptions& options)
      : sc_module(name),
        board_(board),
        job_(job),
        options_(options),
        clock_(board.clock),
        hbm_(board.dram, clock_, result_.counters, options.probes, {.log = &log_}),
        dram_("dram_port", clock_, hbm_.memory(),
              static_cast<int>(std::min(board.gpu.l2_slices, kMostDramPorts)), [this] { wake(0); }),
        l2_(board.gpu, clock_, dram_, {board.gpu.ecc, base_of(Array::kL2), &log_}),
        unified_(board.gpu.unified, board.link, clock_, l2_, dram_, job.placed_bytes,
                 board.dram.size()),
        chip_{board.gpu,
              clock_,
              l2_,
              unified_,
              dram_,
              board.dram.queue,
              std::vector<const DeviceBuffer*>(kSlots),
              Tags(board.gpu.tlb.l2_reach / board.gpu.tlb.page, 16),
              log_,
              callback<&Gpu::wake>(this),
              options.observers},
        alarm_(clock_, callback<&Gpu::on_alarm>(this)) {
    for (std::uint32_t number = 0; number < board.gpu.sms; ++number)
      sms_.emplace_back(chip_, number, job.register_bytes());
    log_.on_poison_consumed = [this](std::uint64_t address, const char* /*consumer*/) {
      stop({Fault::Kind::kUncorrectable,
            fmt::format("{} at {}", kUncorrectableError, describe_gpu_address(address, job_)),
            std::nullopt, address});
    };
  }

  void start_of_simulation() override {
    for (const DeviceBuffer& buffer : job_.buffers) {
      chip_.buffers[buffer.slot] = &buffer;
      buffer.is_managed ? unified_.add(buffer) : dram_.load(buffer.physical, buffer.initial);
    }
    std::mt19937_64 seeds(options_.fault_seed);
    for (const PlannedFault& fault : options_.faults) {
      Sram* sram = sram_at(fault.some_address());
      sram != nullptr ? sram->plan_fault(fault, seeds()) : hbm_.memory().plan_fault(fault, seeds());
    }
    begin_launch(0);
  }

  GpuResult finish() {
    if (running_) end_launch(std::max(clock_.now(), running_->last_work));
    for (const std::uint64_t slot : options_.read_slots)
      result_.read.push_back(read(*chip_.buffers[slot]));
    if (result_.fault) result_.read.clear();
    for (const PlannedFault& fault : options_.faults) {
      Sram* sram = sram_at(fault.some_address());
      require(sram != nullptr ? sram->finish_faults(result_.cycles) : hbm_.memory().finish_faults(),
              "a memory may have {} faults", FaultSchedule::kMostFaults);
    }
    for (std::size_t number = 0; number < sms_.size(); ++number) {
      const std::string name = fmt::format("gpu.sm{}", number);
      result_.counters.units[name] = {sms_[number].issue_cycles(), sms_[number].instructions()};
      for (std::size_t pipe = 0; pipe < kPipeNames.size(); ++pipe)
        result_.counters.units[fmt::format("{}.{}", name, kPipeNames[pipe])] = {
            sms_[number].busy_cycles(static_cast<Pipe>(pipe))};
    }
    result_.counters.layers.resize(result_.launches.size());
    result_.ecc = log_.counts;
    result_.dram = hbm_.finish();
    return std::move(result_);
  }

 private:
  Sram* sram_at(std::uint64_t address) {
    const auto array = static_cast<Array>(address >> kArrayShift);
    if (array == Array::kDram) return nullptr;
    return array == Array::kL2 ? &l2_.sram()
                               : &sms_[(address - base_of(array)) >> kSmShift].sram(array);
  }

  SharedBytes read(const DeviceBuffer& buffer) {
    Buffer bytes(result_.fault ? 0 : buffer.bytes);
    if (buffer.is_managed && !result_.fault)
      unified_.read(buffer.slot, {bytes.data(), bytes.size()});
    if (!buffer.is_managed) l2_.flush(buffer.physical, bytes.size());
    for (std::uint64_t done = 0; !buffer.is_managed && done < bytes.size(); done += kGiB)
      dram_.read(buffer.physical + done,
                 {bytes.data() + done, std::min(kGiB, bytes.size() - done)});
    return SharedBytes::adopt(std::move(bytes));
  }

  void stop(Fault fault) {
    if (!result_.fault) result_.fault = std::move(fault);
    if (sc_core::sc_get_status() == sc_core::SC_RUNNING) sc_core::sc_pause();
  }

  void begin_launch(Cycles now) {
    const auto number = static_cast<std::uint32_t>(result_.launches.size());
    KernelCounters& counters = result_.launches.emplace_back();
    counters.begin = now;
    running_.emplace(job_.launches[number], number, counters);
    l2_.begin_launch(counters, number);
    for (Sm& sm : sms_) sm.begin_launch(*running_, now);
    earliest_ = unified_.begin_launch(counters, now) +
                std::llround(board_.launch_latency * static_cast<double>(board_.clock));
    next_look_ = earliest_ + Watchdog::kShortestPeriod;
    planned_ = kNever;
    wake(earliest_);
  }

  void end_launch(Cycles now) {
    for (Sm& sm : sms_) sm.end_launch(now);
    result_.cycles = running_->counters.end = now;
    running_.reset();
  }

  void wake(Cycles cycle) {
    cycle = std::max({std::min(cycle, options_.max_cycles), earliest_, clock_.now()});
    if (cycle < planned_) alarm_.at(planned_ = cycle);
  }

  void on_alarm(Cycles now) {
    if (now < planned_ || !running_ || result_.fault) return;
    const bool has_exited = running_->blocks_done == volume(running_->launch.grid);
    if (has_exited && dram_.in_progress() == 0 && now >= running_->last_work)
      return next_launch(now);
    if (now >= options_.max_cycles)
      return stop(
          {Fault::Kind::kCycleLimit, fmt::format("kernel {} was still running after {} cycles",
                                                 running_->kernel.name, options_.max_cycles)});
    planned_ = 0;  // the window's own wakes are answered below
    try {
      if (!has_exited) run_window(now);
    } catch (const Fault& fault) {
      return stop(fault);
    }
    if (now >= next_look_) look_for_deadlock(now);
    planned_ = kNever;
    wake(next_event(now));
  }

  void next_launch(Cycles now) {
    end_launch(now);
    if (now > options_.max_cycles)
      return stop({Fault::Kind::kCycleLimit,
                   fmt::format("it was still running after {} cycles", options_.max_cycles)});
    result_.launches.size() < job_.launches.size() ? begin_launch(now) : sc_core::sc_pause();
  }

  void run_window(Cycles now) {
    const std::uint64_t blocks = volume(running_->launch.grid);
    // The first blocks are dealt out in turn. Later, an SM takes one as soon as it has room.
    for (bool deals = running_->blocks_left == blocks; std::exchange(deals, false);) {
      for (Sm& sm : sms_) deals = sm.take_block(now) || deals;
    }
    const std::uint64_t done_before = running_->blocks_done;
    earliest_ = now + kWindow;
    // Who goes first takes turns, since the first finds the queues emptier.
    ++first_sm_;
    for (std::size_t i = 0; i < sms_.size(); ++i)
      sms_[(first_sm_ + i) % sms_.size()].run(now, earliest_);
    if (running_->blocks_done > done_before && options_.on_progress)
      options_.on_progress((running_->number + static_cast<double>(running_->blocks_done) /
                                                   static_cast<double>(blocks)) /
                               static_cast<double>(job_.launches.size()),
                           running_->kernel.name);
  }

  Cycles next_event(Cycles now) {
    if (running_->blocks_done == volume(running_->launch.grid)) {
      earliest_ = now + 1;
      return dram_.in_progress() == 0 || now < running_->last_work ? running_->last_work
                                                                   : next_look_;
    }
    Cycles next = next_look_;
    for (const Sm& sm : sms_) next = std::min(next, sm.next_cycle());
    return next;
  }

  void look_for_deadlock(Cycles now) {
    bool are_stuck =
        running_->blocks_done < volume(running_->launch.grid) && running_->watchdog.is_watching();
    for (Sm& sm : sms_) are_stuck = sm.take_verdict() && are_stuck;
    next_look_ = now + running_->watchdog.end_period();
    if (!are_stuck) return;
    std::string text;
    for (const bool spins : {true, false}) {
      for (const Sm& sm : sms_) text = text.empty() ? sm.describe_stuck(spins) : text;
    }
    const std::uint64_t waiting = running_->blocks_left;
    stop({Fault::Kind::kDeadlock,
          fmt::format(
              "deadlock: {}{}", text,
              waiting > 0 ? fmt::format("; {} blocks have found no room to start", waiting) : "")});
  }

  const GpuBoard& board_;
  const GpuJob& job_;
  const GpuRunOptions& options_;
  GpuResult result_;
  EccLog log_;
  Clock clock_;
  Hbm hbm_;
  DramPort dram_;
  L2Cache l2_;
  UnifiedMemory unified_;
  ChipContext chip_;
  Alarm alarm_;
  std::deque<Sm> sms_;
  std::optional<RunningLaunch> running_;
  Cycles earliest_ = 0, planned_ = kNever, next_look_ = 0;
  std::size_t first_sm_ = 0;
};

}  // namespace

RunningLaunch::RunningLaunch(const Launch& launch, std::uint32_t number, KernelCounters& counters)
    : launch(launch),
      kernel(*launch.kernel),
      number(number),
      counters(counters),
      constants(kernel.constants.size()),
      watchdog(kernel) {
  for (std::size_t i = 0; i < constants.size(); ++i) constants[i].fill(kernel.constants[i]);
  for (const auto& [offset, row] : kernel.parameter_words)
    constants[row - kConstantRow].fill(
        load_unaligned<std::uint32_t>(&launch.parameters.at(offset)));
}

GpuResult simulate_gpu(const GpuBoard& board, const GpuJob& job, const GpuRunOptions& options) {
  reserve_huge_heap(64 * kMiB);
  // Modules stay until the process ends, as the kernel expects.
  static Gpu* const gpu = new Gpu("gpu", board, job, options);
  sc_core::sc_start();
  return gpu->finish();
}

std::string describe_gpu_address(std::uint64_t address, const GpuJob& job) {
  const auto array = static_cast<Array>(address >> kArrayShift);
  const std::uint64_t offset = address % bit(kSmShift);
  std::string place =
      fmt::format("{} address {:#x}", kArrayNames.at(static_cast<std::size_t>(array)),
                  array == Array::kDram ? address : offset);
  if (array > Array::kL2)
    return fmt::format("{} of SM {}", place, (address - base_of(array)) >> kSmShift);
  for (const DeviceBuffer& buffer : job.buffers) {
    if (!buffer.is_managed && address - buffer.physical < buffer.bytes)
      return fmt::format("{}, byte {} of '{}'", place, address - buffer.physical, buffer.name);
  }
  return place;
}

}  // namespace tvp::gpu
