#include "models/gpu/sm/sm.h"
#include "models/gpu/tensor/tensor_core.h"
#include "support/arithmetic.h"

namespace tvp::gpu {
namespace {

constexpr std::size_t kMostWords = 8;

using Words = std::array<Lanes, kMostWords>;

void find_addresses(const Instruction& instruction, const Registers& registers, Access& access) {
  const Lanes& low = registers[instruction.reads[0]];
  const Lanes& high = registers[instruction.reads[1]];
  for (int lane = 0; lane < kWarpSize; ++lane)
    access.addresses[lane] = (std::uint64_t{high[lane]} << 32 | low[lane]) + instruction.offset;
}

}  // namespace

void Sm::access_memory(Warp& warp, const Instruction& instruction, Mask lanes, Cycles now) {
  using enum Access::Does;
  Words words;
  Access access(instruction,
                instruction.kind == Kind::kStore    ? kStore
                : instruction.kind == Kind::kAtomic ? kAtomic
                                                    : kLoad,
                words.data());
  find_addresses(instruction, warp.registers, access);
  if (instruction.kind == Kind::kAsyncCopy) return copy_async(warp, access, lanes, now);
  for (std::size_t i = 2; i < instruction.sources(); ++i)
    words[i - 2] = warp.registers[instruction.reads[i]];
  LoadStoreUnit::Outcome outcome;
  memory_.perform(access, instruction.space, lanes, warp, now, outcome);
  if (instruction.bytes < 4 && is_signed(instruction.operation.type))
    for_each_lane(lanes, [&](int lane) {
      words[0][lane] =
          static_cast<std::uint32_t>(extended(words[0][lane], instruction.operation.type));
    });
  for (std::size_t i = 0; i < instruction.writes.size(); ++i)
    simd_.copy(words[i], warp.registers[instruction.writes[i]], lanes);
  if (instruction.acquires && outcome.reason == Stall::kMemory) memory_.invalidate_l1();
  if (instruction.caching >= Caching::kPastL1 && !instruction.writes.empty() &&
      instruction.writes[0] != kSinkRow)
    count_poll(warp, access, lanes);
  complete(warp, instruction, outcome);
}

void Sm::count_poll(Warp& warp, const Access& access, Mask lanes) {
  const std::uint64_t poll =
      (access.addresses[std::countr_zero(lanes)] * kGoldenRatio + lanes) * kGoldenRatio +
      warp.paths.current().pc;
  const bool may_wait = access.instruction.caching == Caching::kOrdered &&
                        (access.does == Access::Does::kLoad || access.instruction.acquires);
  warp.polls += may_wait && std::ranges::count(warp.recent_polls, poll) > 0 ? kPatience / 2 : 1;
  std::shift_right(warp.recent_polls.begin(), warp.recent_polls.end(), 1);
  warp.recent_polls[0] = poll;
}

void Sm::complete(Warp& warp, const Instruction& instruction, LoadStoreUnit::Outcome& outcome) {
  if (outcome.page.at > 0 || outcome.page.open) hold(warp, outcome.page, Stall::kPageFault);
  deliver(warp, instruction, outcome.data, outcome.reason);
  if (instruction.is_load()) return;
  warp.stores_done = std::max(warp.stores_done, outcome.data.at);
  running_->last_work = std::max(running_->last_work, outcome.data.at);
}

// The bytes past those that it reads are zeros.
void Sm::copy_async(Warp& warp, Access& access, Mask lanes, Cycles now) {
  const Instruction& instruction = access.instruction;
  const Lanes& counts = warp.registers[instruction.reads[3]];
  Mask reading = 0;
  for_each_lane(lanes, [&](int lane) {
    reading |= counts[lane] > 0 ? lane_bit(lane) : 0;
    if (counts[lane] > 0) access.checked = std::min(access.checked, counts[lane]);
  });
  LoadStoreUnit::Outcome outcome;
  memory_.perform(access, instruction.space, reading, warp, now, outcome);
  for_each_lane(lanes, [&](int lane) {
    for (std::uint32_t byte = counts[lane]; byte < access.bytes; ++byte)
      access.words[byte / 4][lane] &= ~(0xFFU << byte % 4 * 8);
  });
  access.does = Access::Does::kStore;
  std::ranges::copy(warp.registers[instruction.reads[2]], access.addresses.begin());
  memory_.perform(access, Space::kShared, lanes, warp, now, outcome);
  warp.copy_groups.back().include(outcome.data);
  hold(warp, outcome.page, Stall::kPageFault);
}

void Sm::move_matrix(Warp& warp, const Instruction& instruction, Cycles now) {
  const MatrixTransfer& transfer = *instruction.transfer;
  const bool loads = instruction.kind == Kind::kMatrixLoad;
  Words chunks, fragment;
  for (std::size_t i = 3; i < instruction.sources(); ++i)
    fragment[i - 3] = warp.registers[instruction.reads[i]];
  if (!loads) fragment_to_chunks(transfer, fragment.data(), chunks.data());
  Access access(instruction, loads ? Access::Does::kLoad : Access::Does::kStore, chunks.data());
  find_addresses(instruction, warp.registers, access);
  const std::uint64_t start = access.addresses[0];
  const std::uint64_t pitch = std::uint64_t{warp.registers[instruction.reads[2]][0]} *
                              bits_of(instruction.operation.type) / 8;
  const int line_bits = std::countr_zero<unsigned>(transfer.lines);
  LoadStoreUnit::Outcome outcome;
  for (int first = 0; first < transfer.chunks();
       first += kWarpSize, access.words += MatrixTransfer::kChunkWords) {
    for (int lane = 0; lane < kWarpSize && !transfer.has_lane_addresses; ++lane) {
      const std::uint64_t chunk = first + lane;
      access.addresses[lane] = start + (chunk & (transfer.lines - 1)) * pitch +
                               (chunk >> line_bits) * transfer.chunk_bytes;
    }
    memory_.perform(access, instruction.space,
                    static_cast<Mask>(bit(std::min(kWarpSize, transfer.chunks() - first)) - 1),
                    warp, now, outcome);
  }
  if (loads) chunks_to_fragment(transfer, chunks.data(), fragment.data());
  for (std::size_t i = 0; i < instruction.writes.size(); ++i)
    warp.registers[instruction.writes[i]] = fragment[i];
  complete(warp, instruction, outcome);
}

}  // namespace tvp::gpu
