#include "compiler/tpu/lowering/lower_to_tasks.h"

#include <fmt/format.h>

#include "compiler/tpu/collectives/collective_task.h"
#include "compiler/tpu/memory/relocation.h"
#include "compiler/tpu/memory/tiled_layouts.h"
#include "compiler/tpu/tasks/attention_task.h"
#include "compiler/tpu/tasks/claimed_task.h"
#include "compiler/tpu/tasks/copy_task.h"
#include "compiler/tpu/tasks/nest_task.h"
#include "compiler/tpu/tasks/sparse_task.h"
#include "models/isa/address_map.h"
#include "models/isa/registers.h"
#include "support/match.h"

namespace tvp {
namespace {

class TaskLowering {
 public:
  TaskLowering(KernelProgram& program, const Target& target, const TaskOptions& options)
      : program_(program),
        options_(options),
        stream_(target.chip, program.scalar_count, count_address_slots(program)),
        code_(stream_.code()),
        sparse_(stream_),
        starts_(plan_starts(program)) {
    for (const Kernel& kernel : program.kernels) {
      if (const auto* claimed = kernel.as<kernel::Claimed>())
        code_.count_commands_of(queues_of(*claimed->call));
    }
    const Slice* slice = options.slice;
    if (slice != nullptr)
      collectives_.emplace(stream_, target.profile, *slice, program, starts_).plan();
    // An SPMD graph pads the terms of its all-reduces itself.
    const bool pads_shards = slice != nullptr && slice->spmd_chips.empty();
    plan_ = place_arrays(program.arrays, find_lifetimes(program, starts_), target,
                         pads_shards ? slice->topology.nodes() : 0, options.reserved_hbm_bytes);
    move_whole_registers(program, plan_, target);
    schedules_ = schedule_kernels(program, plan_, target);
    engines_ = assign_dma_engines(program, plan_, stream_);
  }

  LoweredKernels run() {
    for (int i = 0; i < std::ssize(program_.arrays); ++i) {
      const Array& array = program_.arrays[i];
      code_.add_buffer(
          {fmt::format("@{}", i), plan_.addresses[i], array.bytes() + plan_.padding_of(array, i)});
    }
    for (std::size_t i = 0; i < program_.arguments.size(); ++i) {
      code_.declare(program_.arguments[i], 0);
      code_.scope([&] {
        code_.assign(program_.arguments[i],
                     code_.load(static_cast<std::int64_t>(
                         isa::kCoreRegisters + isa::kArgument.offset + i * isa::kArgument.stride)));
      });
    }
    if (program_.partition) {
      code_.declare(*program_.partition, 0);
      code_.scope(
          [&] { code_.assign(*program_.partition, collectives_.value().load_partition()); });
    }
    add_region();
    return {stream_.finish(), std::move(plan_), collectives_ ? collectives_->sharing() : Sharing()};
  }

 private:
  KernelSite site_at(int position) {
    return {stream_,
            program_.kernels[position],
            plan_,
            position,
            fmt::format("kernel {}", position),
            options_.layers[position],
            engines_[position],
            preloads_};
  }

  // Up to the next Else or End, or to the program's end.
  void add_region() {
    while (next_ < starts_.order.size()) {
      const int position = starts_.order[next_++];
      const KernelSite site = site_at(position);
      if (site.kernel.is<kernel::Else, kernel::End>()) return;
      match(
          site.kernel.body, [&](const kernel::Nest&) { add_nest_task(site, schedules_[position]); },
          [&](const kernel::Attention&) { add_attention_task(site, schedules_[position]); },
          [&](const kernel::Claimed&) { add_claimed_task(site, schedules_[position]); },
          [&](const kernel::Lookup&) { sparse_.add_lookup(site); },
          [&](const kernel::RowAdd&) { sparse_.add_row_add(site); },
          [&](const kernel::Collective&) { collectives_.value().add(site); },
          [&](const kernel::Copy&) { preloads_.push_back(add_copy_task(site)); },
          [&](const kernel::Loop& loop) { code_.scope([&] { add_loop(site, loop); }); },
          [&](const kernel::If&) { code_.scope([&] { add_branches(site); }); }, [](const auto&) {});
    }
  }

  void add_body(const KernelSite& site) {
    collectives_ ? collectives_->add_body(site, [&] { add_region(); }) : add_region();
  }

  // At each edge of a region, all tasks end. Then the scalar core reads what it decides by.
  std::vector<Expr> add_edge(const KernelSite& site, const std::vector<KernelOperand>& operands) {
    std::vector<Expr> values = read_scalars(site, operands);
    if (collectives_) collectives_->restart_counts();
    return values;
  }

  std::vector<Expr> enter_region(const KernelSite& site) {
    if (collectives_) collectives_->prepare_region(site);
    return add_edge(site, site.kernel.operands);
  }

  void add_branches(const KernelSite& site) {
    const Expr condition = enter_region(site)[0];
    const auto add_branch = [&] {
      add_body(site);
      add_edge(site, {});
    };
    const Expr is_false = 1 - smaller(condition * condition, 1);
    code_.when_zero(is_false, add_branch, add_branch);
  }

  // A condition that is false sets the count to 0, which ends the loop.
  void add_loop(const KernelSite& site, const kernel::Loop& loop) {
    const std::vector<KernelOperand>& operands = site.kernel.operands;
    const std::vector<Expr> values = enter_region(site);
    const Expr count = code_.variable(loop.count ? *loop.count : values[0]);
    const auto stop_unless = [&](const Expr& condition) {
      code_.when_zero(condition, [&] { code_.assign(count, 0); });
    };
    if (loop.has_condition) stop_unless(values.back());
    code_.loop(0, count, [&](const Expr& iteration) {
      code_.declare(loop.iteration, iteration);
      add_body(site);
      if (loop.has_condition) return stop_unless(add_edge(site, {operands.back()})[0]);
      add_edge(site, {});
    });
  }

  KernelProgram& program_;
  const TaskOptions& options_;
  CommandStream stream_;
  task::Builder& code_;
  SparseTasks sparse_;
  std::optional<CollectiveTasks> collectives_;
  Starts starts_;
  MemoryPlan plan_;
  std::vector<KernelSchedule> schedules_;
  std::vector<DmaEngines> engines_;
  std::size_t next_ = 0;       // in the order of starts
  std::vector<int> preloads_;  // tasks, which hold up all that computes
};

}  // namespace

LoweredKernels lower_to_tasks(KernelProgram& program, const Target& target,
                              const TaskOptions& options) {
  LoweredKernels lowered = TaskLowering(program, target, options).run();
  lowered.tasks.may_have_spare_cores = target.profile.trials > 1;
  return lowered;
}

}  // namespace tvp
