#include "compiler/tpu/emit/command_stream.h"

#include "models/isa/address_map.h"
#include "models/isa/registers.h"
#include "support/input_error.h"
#include "support/text.h"

namespace tvp {
namespace {

constexpr Queues kKernelsDone = {isa::kSyncQueue};

}  // namespace

Draft::Draft(isa::CommandKind kind, std::size_t bytes, bool is_live) {
  header().kind = kind;
  header().flags = is_live ? isa::kLive : 0;
  header().bytes = static_cast<std::uint16_t>(bytes);
}

void Draft::wait(Queues queues, const Expr& count) {
  if (count.is(0)) return;
  isa::Wait& wait = header().waits.at(waits_++);
  wait.flag = static_cast<std::uint8_t>(queues.first);
  wait.span = static_cast<std::uint8_t>(queues.count);
  set(wait.threshold, count);
}

CommandStream::CommandStream(const ChipConfig& chip) : chip_(chip) {
  if (chip.cores > 1) core_ = code_.load(isa::kCoreRegisters + isa::kCoreId.offset);
  templates_base_ = code_.variable(isa::kProgramRam);
  for (const Queues queues : {prefetches(), loads(), stores(), mxus(), vpu(), collectives()}) {
    if (!issued_.contains(queues.first)) issued_[queues.first] = code_.variable(0);
  }
}

Queues CommandStream::dma(std::uint64_t purpose) const {
  // With two engines, loads share the prefetches' engine.
  const std::uint64_t engine = chip_.dma.count >= 3 ? purpose : purpose / 2 * (chip_.dma.count - 1);
  return {isa::kFirstDmaQueue + static_cast<int>(engine)};
}

Queues CommandStream::collectives() const {
  return chip_.dma.count > isa::kCollectiveQueue - isa::kFirstDmaQueue
             ? Queues{isa::kCollectiveQueue}
             : stores();
}

Queues CommandStream::mxus() const {
  return {isa::kFirstMxuQueue, static_cast<int>(chip_.mxu.count)};
}

Queues CommandStream::vpu() { return {isa::kVpuQueue}; }

void CommandStream::wait_for_kernel(Draft& draft, int kernel) const {
  draft.wait(kKernelsDone, static_cast<std::int64_t>(chip_.cores) * (kernel + 1));
}

void CommandStream::emit(int queue, Draft& draft) {
  draft.header().layer = layer_;
  code_.store(isa::kIssuePort + isa::kFetch.offset, templates_base_ + std::ssize(templates_));
  templates_.insert(templates_.end(), draft.bytes().begin(), draft.bytes().end());
  for (const Draft::Patch& patch : draft.patches()) {
    code_.store(isa::kIssuePort + isa::kStageOffset + patch.offset, patch.value, patch.bytes);
  }
  code_.store(isa::kIssuePort + isa::kPush.offset, queue);
}

void CommandStream::push(Queues queues, const Draft& blank,
                         const std::function<void(int, Draft&)>& describe) {
  for (int index = 0; index < queues.count; ++index) {
    Draft draft = blank;
    draft.header().signal = {static_cast<std::uint8_t>(queues.first + index), isa::kOwnCore, 0, 1};
    code_.scope([&] {
      describe(index, draft);
      emit(queues.first + index, draft);
    });
  }
  code_.assign(issued(queues), issued(queues) + 1);
}

std::int64_t CommandStream::add_table(const std::vector<std::int64_t>& numbers) {
  const auto address = static_cast<std::int64_t>(isa::kProgramRam + templates_.size());
  std::ranges::copy(std::as_bytes(std::span(numbers)), std::back_inserter(templates_));
  return address;
}

void CommandStream::end_kernel(const std::function<void(Draft&)>& add_waits) {
  Draft fence(isa::CommandKind::kSync, sizeof(isa::Header), false);
  // Without this wait, a core with no tiles could count twice before another has counted once.
  wait_for_kernel(fence, kernel_ - 1);
  for (const Queues queues : {stores(), mxus(), vpu()}) wait_for_all(fence, queues);
  if (add_waits) add_waits(fence);
  fence.header().signal = {isa::kSyncQueue, isa::kEveryCore, 0, 1};
  emit(isa::kSyncQueue, fence);
  ++kernel_;
}

void CommandStream::push_sparse(std::vector<Draft> drafts) {
  for (int i = 0; i < std::ssize(drafts); ++i) {
    const auto queue = static_cast<std::uint8_t>(isa::kFirstSparseQueue + i);
    drafts[i].header().signal = {queue, isa::kEveryCore, 0, 1};
    code_.when_zero(core_ - i % static_cast<std::int64_t>(chip_.cores),
                    [&] { emit(queue, drafts[i]); });
  }
  ++sparse_issued_;
}

void CommandStream::wait_for_sparse(Draft& draft, int count) const {
  draft.wait({isa::kFirstSparseQueue, static_cast<int>(chip_.sparsecore.count)}, count);
}

CommandStream::Image CommandStream::finish() {
  const auto stall_until = [&](std::uint64_t flag, std::int64_t count) {
    code_.store(isa::kSyncFlags + isa::kFlagWait.offset + flag * isa::kFlagWait.stride, count);
  };
  stall_until(kKernelsDone.first, static_cast<std::int64_t>(chip_.cores) * kernel_);
  for (std::uint64_t i = 0; sparse_issued_ > 0 && i < chip_.sparsecore.count; ++i)
    stall_until(isa::kFirstSparseQueue + i, sparse_issued_);
  code_.store(isa::kCoreRegisters + isa::kHalt.offset, 0);

  const std::uint64_t entry = isa::kProgramRam + templates_.size();
  const auto code = std::as_bytes(std::span(code_.words()));
  templates_.insert(templates_.end(), code.begin(), code.end());
  require(templates_.size() <= chip_.scalar.ram_size,
          "the program takes {}, and scalar.ram_size is {}", format_bytes(templates_.size()),
          format_bytes(chip_.scalar.ram_size));
  return {SharedBytes::adopt(std::move(templates_)), entry};
}

}  // namespace tvp
