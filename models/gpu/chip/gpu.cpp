#include "models/gpu/chip/gpu.h"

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
class GpuModule : public sc_core::sc_module, public Gpu {
 public:
  GpuModule(const sc_core::sc_module_name& name, const GpuBoard& board, const HbmProbes& probes)
      : sc_module(name),
        board_(board),
        clock_(board.clock),
        hbm_(board.dram, clock_, dram_counters_, probes, {.log = &log_}),
        dram_("dram_port", clock_, hbm_.memory(),
              static_cast<int>(std::min(board.gpu.l2_slices, kMostDramPorts)), [this] { wake(0); }),
        l2_(board.gpu, clock_, dram_, {board.gpu.ecc, base_of(Array::kL2), &log_}),
        unified_(board.gpu.unified, board.link, clock_, l2_, dram_),
        chip_{board.gpu,
              clock_,
              l2_,
              unified_,
              dram_,
              board.dram.queue,
              std::vector<const DeviceBuffer*>(kSlots),
              Tags(board.gpu.tlb.l2_reach / board.gpu.tlb.page, 16),
              log_,
              callback<&GpuModule::wake>(this),
              {}},
        alarm_(clock_, callback<&GpuModule::on_alarm>(this)) {
    log_.on_poison_consumed = [this](std::uint64_t address, const char* /*consumer*/) {
      stop({Fault::Kind::kUncorrectable,
            fmt::format("{} at {}", kUncorrectableError,
                        describe_gpu_address(address, job_ != nullptr ? *job_ : GpuJob())),
            std::nullopt, address});
    };
  }

  void start(const GpuJob& job, const GpuRunOptions& options) override {
    job_ = &job;
    options_ = &options;
    origin_ = clock_.now();
    last_cycle_ = origin_ + std::min(options.max_cycles, kNever - origin_);
    result_ = {};
    log_.counts = {};
    first_sm_ = 0;
    chip_.observers = options.observers;
    provide_sms(job.register_bytes());
    units_at_start_ = unit_counters();
    load_buffers();
    std::mt19937_64 seeds(options.fault_seed);
    for (PlannedFault fault : options.faults) {
      fault.at += origin_;
      Sram* sram = sram_at(fault.some_address());
      sram != nullptr ? sram->plan_fault(fault, seeds()) : hbm_.memory().plan_fault(fault, seeds());
    }
    begin_launch(origin_);
  }

  GpuResult finish() override {
    if (running_) end_launch(std::max(clock_.now(), running_->last_work));
    for (const std::uint64_t slot : options_->read_slots)
      result_.read.push_back(contents_of(*chip_.buffers[slot]));
    if (result_.fault) result_.read.clear();
    for (const PlannedFault& fault : options_->faults) {
      Sram* sram = sram_at(fault.some_address());
      require(sram != nullptr ? sram->finish_faults(origin_ + result_.cycles)
                              : hbm_.memory().finish_faults(),
              "a memory may have {} faults", FaultSchedule::kMostFaults);
    }
    result_.counters = std::exchange(dram_counters_, {});
    result_.counters.layers.resize(result_.launches.size());
    result_.counters.units = unit_counters();
    for (auto& [name, unit] : result_.counters.units) {
      unit.busy_cycles -= units_at_start_.at(name).busy_cycles;
      unit.operations -= units_at_start_.at(name).operations;
    }
    for (KernelCounters& launch : result_.launches) {
      launch.begin -= origin_;
      launch.end -= origin_;
    }
    result_.ecc = log_.counts;
    result_.dram = hbm_.finish();
    job_ = nullptr;
    options_ = nullptr;
    return std::exchange(result_, {});
  }

  void write(std::uint64_t physical, const SharedBytes& bytes) override {
    l2_.flush(physical, bytes.size());
    dram_.load(physical, bytes);
  }

  std::optional<Fault> read(std::uint64_t physical, std::span<std::byte> out) override {
    copy_out(physical, out);
    return std::exchange(result_.fault, std::nullopt);
  }

  Cycles now() const override { return clock_.now(); }

 private:
  // The model keeps each PTX register of a warp, so the room for them depends on the kernels.
  void provide_sms(std::uint64_t register_bytes) {
    if (!sms_.empty() && register_bytes <= register_bytes_) return;
    register_bytes_ = register_bytes;
    sms_.clear();
    for (std::uint32_t number = 0; number < board_.gpu.sms; ++number)
      sms_.emplace_back(chip_, number, register_bytes);
  }

  void load_buffers() {
    if (origin_ > 0) l2_.flush(0, options_->free_bytes);
    hbm_.begin(options_->free_bytes);
    unified_.begin_job(job_->placed_bytes, options_->free_bytes);
    chip_.l2_tlb.clear();
    std::ranges::fill(chip_.buffers, nullptr);
    for (const DeviceBuffer& buffer : options_->lasting_buffers)
      chip_.buffers[buffer.slot] = &buffer;
    for (const DeviceBuffer& buffer : job_->buffers) {
      chip_.buffers[buffer.slot] = &buffer;
      buffer.is_managed ? unified_.add(buffer) : dram_.load(buffer.physical, buffer.initial);
    }
  }

  // Since the SMs were built.
  std::map<std::string, UnitCounters> unit_counters() const {
    std::map<std::string, UnitCounters> units;
    for (std::size_t number = 0; number < sms_.size(); ++number) {
      const std::string name = fmt::format("gpu.sm{}", number);
      units[name] = {sms_[number].issue_cycles(), sms_[number].instructions()};
      for (std::size_t pipe = 0; pipe < kPipeNames.size(); ++pipe)
        units[fmt::format("{}.{}", name, kPipeNames[pipe])] = {
            sms_[number].busy_cycles(static_cast<Pipe>(pipe))};
    }
    return units;
  }

  Sram* sram_at(std::uint64_t address) {
    const auto array = static_cast<Array>(address >> kArrayShift);
    if (array == Array::kDram) return nullptr;
    return array == Array::kL2 ? &l2_.sram()
                               : &sms_[(address - base_of(array)) >> kSmShift].sram(array);
  }

  void copy_out(std::uint64_t physical, std::span<std::byte> out) {
    l2_.flush(physical, out.size());
    for (std::uint64_t done = 0; done < out.size(); done += kGiB)
      dram_.read(physical + done, out.subspan(done, std::min(kGiB, out.size() - done)));
  }

  SharedBytes contents_of(const DeviceBuffer& buffer) {
    if (result_.fault) return {};
    Buffer bytes(buffer.bytes);
    buffer.is_managed ? unified_.read(buffer.slot, {bytes.data(), bytes.size()})
                      : copy_out(buffer.physical, {bytes.data(), bytes.size()});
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
    running_.emplace(job_->launches[number], number, counters);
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
    running_->counters.end = now;
    result_.cycles = now - origin_;
    running_.reset();
  }

  void wake(Cycles cycle) {
    cycle = std::max({std::min(cycle, last_cycle_), earliest_, clock_.now()});
    if (cycle < planned_) alarm_.at(planned_ = cycle);
  }

  void on_alarm(Cycles now) {
    if (now < planned_ || !running_ || result_.fault) return;
    const bool has_exited = running_->blocks_done == volume(running_->launch.grid);
    if (has_exited && dram_.in_progress() == 0 && now >= running_->last_work)
      return next_launch(now);
    if (now >= last_cycle_)
      return stop(
          {Fault::Kind::kCycleLimit, fmt::format("kernel {} was still running after {} cycles",
                                                 running_->kernel.name, options_->max_cycles)});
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
    if (now > last_cycle_)
      return stop({Fault::Kind::kCycleLimit,
                   fmt::format("it was still running after {} cycles", options_->max_cycles)});
    result_.launches.size() < job_->launches.size() ? begin_launch(now) : sc_core::sc_pause();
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
    if (running_->blocks_done > done_before && options_->on_progress)
      options_->on_progress((running_->number + static_cast<double>(running_->blocks_done) /
                                                    static_cast<double>(blocks)) /
                                static_cast<double>(job_->launches.size()),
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

  const GpuBoard board_;
  const GpuJob* job_ = nullptr;
  const GpuRunOptions* options_ = nullptr;
  GpuResult result_;
  Counters dram_counters_;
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
  Cycles origin_ = 0, last_cycle_ = kNever;  // of the job
  std::uint64_t register_bytes_ = 0;
  std::map<std::string, UnitCounters> units_at_start_;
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

std::unique_ptr<Gpu> make_gpu(const GpuBoard& board, const HbmProbes& probes) {
  reserve_huge_heap(64 * kMiB);
  return std::make_unique<GpuModule>("gpu", board, probes);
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
