#include "models/gpu/sm/load_store_unit.h"

#include <fmt/format.h>

namespace tvp::gpu {
namespace {

// The work that may wait in front of the unit, and in the crossbar, in cycles.
constexpr Cycles kUnitQueue = 16, kCrossbarQueue = 256;
constexpr std::uint64_t kShortAddress = 0xFFFFFFFF;
constexpr std::uint64_t kBytesToALaneInAPass = 8;

const char* verb_of(const Access& access) {
  return access.does == Access::Does::kLoad    ? "load"
         : access.does == Access::Does::kStore ? "store"
                                               : "atomic";
}

void check_alignment(const Access& access, Mask lanes) {
  std::uint64_t all = 0;
  for (const std::uint64_t address : access.addresses) all |= address;
  if (all % access.bytes == 0) return;
  for_each_lane(lanes, [&](int lane) {
    if (access.addresses[lane] % access.bytes != 0)
      throw LaneFault{lane, fmt::format("misaligned {} of {} bytes at address {:#x}",
                                        verb_of(access), access.bytes, access.addresses[lane])};
  });
}

void check_inside(const Access& access, Mask lanes, std::uint64_t size, std::string_view memory) {
  std::uint32_t highest = 0;
  for (const std::uint64_t address : access.addresses)
    highest = std::max(highest, static_cast<std::uint32_t>(address));
  if (fits(highest, access.bytes, size)) return;
  for_each_lane(lanes, [&](int lane) {
    if (!fits(access.addresses[lane] & kShortAddress, access.bytes, size))
      throw LaneFault{lane,
                      fmt::format("out-of-bounds {} of {} bytes at byte {} of {}, which has {}",
                                  verb_of(access), access.bytes,
                                  static_cast<std::int32_t>(access.addresses[lane]), memory, size)};
  });
}

// Lane k of the half-warp uses word k of an aligned segment.
bool is_in_order(const Access& access, Mask lanes) {
  const int first = std::countr_zero(lanes);
  const std::uint64_t segment = access.addresses[first] - first % 16 * std::uint64_t{access.bytes};
  bool holds = access.bytes >= 4 && segment % (16 * std::uint64_t{access.bytes}) == 0;
  for_each_lane(lanes, [&](int lane) {
    holds = holds && access.addresses[lane] == segment + lane % 16 * std::uint64_t{access.bytes};
  });
  return holds;
}

EccOptions ecc_of(ChipContext& chip, Array array, std::uint32_t sm) {
  return {chip.config.ecc, base_of(array, sm), &chip.ecc_log};
}

}  // namespace

void LoadStoreUnit::Cache::resize(std::uint64_t bytes) {
  tags = Tags(bytes / kLineBytes);
  lines.assign(tags.size(), {});
}

LoadStoreUnit::LoadStoreUnit(ChipContext& chip, std::uint32_t sm)
    : chip_(chip),
      config_(chip.config),
      sm_(sm),
      shared_(config_.shared.sizes.back(), ecc_of(chip, Array::kShared, sm)),
      l1_{config_.l1, Sram(config_.l1.size, ecc_of(chip, Array::kL1, sm))},
      constants_{config_.constant, Sram(config_.constant.size, {})},
      tlb_(config_.tlb.l1_reach / config_.tlb.page, 16) {}

void LoadStoreUnit::begin_launch(RunningLaunch& running) {
  running_ = &running;
  const std::uint64_t l1_bytes = config_.l1_bytes(running.launch.occupancy.shared_size);
  has_l1_ = l1_bytes >= kLineBytes;
  l1_.resize(l1_bytes);
  constants_.resize(config_.constant.size);
}

Cycles LoadStoreUnit::occupy(Cycles now, Ticks ticks) {
  const Cycles start = pipe_.book(now, ticks);
  running_->counters.pipe_ticks[Pipe::kLoadStore] += ticks;
  pipe_.opens -= std::min(pipe_.opens, kUnitQueue);
  close_until(pipe_.opens);
  return start;
}

void LoadStoreUnit::perform(Access& access, Space space, Mask lanes, const Warp& warp, Cycles now,
                            Outcome& outcome) {
  if (lanes == 0) return;
  if (space == Space::kGeneric) {
    for (const auto& [slot, inner] :
         {std::pair(kSharedSlot, Space::kShared), std::pair(kLocalSlot, Space::kLocal),
          std::pair(kParamSlot, Space::kParam)}) {
      const Mask here = lanes & simd_.lanes_with(access.addresses.data(), kSlotBits, slot);
      perform(access, inner, here, warp, now, outcome);
      lanes &= ~here;
    }
    return perform(access, Space::kGlobal, lanes, warp, now, outcome);
  }
  check_alignment(access, lanes);
  access.looks_for_change = running_->watchdog.is_watching();
  access.is_in_shared = space == Space::kShared;
  switch (space) {
    case Space::kShared: use_shared(access, lanes, warp, now, outcome); break;
    case Space::kParam: return use_parameters(access, lanes, now, outcome);
    case Space::kConst: return use_constants(access, lanes, now, outcome);
    case Space::kLocal: use_local(access, lanes, warp, now, outcome); break;
    default: use_global(access, lanes, now, outcome);
  }
  if (access.has_changed_memory) running_->watchdog.note_progress();
}

void LoadStoreUnit::use_shared(Access& access, Mask lanes, const Warp& warp, Cycles now,
                               Outcome& outcome) {
  const SharedConfig& shared = config_.shared;
  check_inside(access, lanes, running_->launch.shared_bytes(), "shared memory");
  for_each_lane(shared_.has_faults() ? lanes : 0, [&](int lane) {
    const std::byte* place = warp.block->shared + (access.addresses[lane] & kShortAddress);
    if (access.does != Access::Does::kStore) shared_.before_read(place, access.bytes, now);
    if (access.does != Access::Does::kLoad) shared_.before_write(place, access.bytes, now);
  });
  access.move(lanes, warp.block->shared, kShortAddress);

  const bool is_atomic = access.does == Access::Does::kAtomic;
  const std::uint64_t passes = is_atomic ? most_in_one_bank(access, lanes, shared.banks)
                                         : bank_passes(shared, access, lanes);
  const std::uint64_t bytes = std::popcount(lanes) * std::uint64_t{access.bytes};
  const std::uint64_t fewest =
      ceil_div(bytes, shared.banks * std::min<std::uint64_t>(shared.bank_bytes, access.bytes));
  KernelCounters& counters = running_->counters;
  ++counters.shared_accesses;
  counters.bank_conflicts += passes - std::min(passes, fewest);
  counters.shared_bytes += bytes;
  const Ticks pass = shared.banks * shared.bank_bytes * kTicksPerCycle / shared.width;
  const Ticks more = is_atomic ? (passes - 1) * shared.atomic_interval * kTicksPerCycle
                               : (std::max(passes, access.bytes / kBytesToALaneInAPass) - 1) * pass;
  const Cycles start = occupy(now, std::max<Ticks>(access.instruction.timing.ticks, pass + more));
  outcome.data.at =
      std::max(outcome.data.at, start + more / kTicksPerCycle +
                                    (is_atomic ? shared.atomic_latency : shared.latency));
}

void LoadStoreUnit::use_parameters(Access& access, Mask lanes, Cycles now, Outcome& outcome) {
  const std::vector<std::byte>& parameters = running_->launch.parameters;
  check_inside(access, lanes,
               access.does == Access::Does::kLoad ? running_->kernel.parameter_bytes : 0,
               "the parameters");
  access.move(lanes, const_cast<std::byte*>(parameters.data()), kShortAddress);
  outcome.data.at = std::max(
      outcome.data.at, occupy(now, access.instruction.timing.ticks) + config_.constant.latency);
}

// The cache serves one address at a time, to all lanes that want it.
void LoadStoreUnit::use_constants(Access& access, Mask lanes, Cycles now, Outcome& outcome) {
  for (std::uint64_t& address : access.addresses)
    address = slot_address(kConstSlot) + static_cast<std::int32_t>(address);
  while (lanes != 0) {
    const Mask same = lanes & simd_.lanes_with(access.addresses.data(), 0,
                                               access.addresses[std::countr_zero(lanes)]);
    use_lines(access, same, &constants_, 0, now, outcome);
    lanes &= ~same;
  }
}

// A warp's lanes lie side by side for each word, so that equal addresses coalesce.
void LoadStoreUnit::use_local(Access& access, Mask lanes, const Warp& warp, Cycles now,
                              Outcome& outcome) {
  const std::uint64_t size = running_->kernel.local_bytes;
  check_inside(access, lanes, access.does == Access::Does::kAtomic ? 0 : size,
               "the thread's local memory and stack");
  const std::uint64_t sms = std::min(config_.sms, volume(running_->launch.grid));
  const std::uint64_t start =
      slot_address(kLocalPoolSlot) + (warp.slot * sms + sm_) * size * kWarpSize;
  Access word = access;
  word.bytes = word.checked = std::min(access.bytes, 4U);
  for (std::uint32_t done = 0; done < access.bytes; done += 4, ++word.words) {
    for (int lane = 0; lane < kWarpSize; ++lane) {
      const std::uint64_t offset = (access.addresses[lane] & kShortAddress) + done;
      word.addresses[lane] =
          start + offset / 4 * kLineBytes + 4 * static_cast<std::uint64_t>(lane) + offset % 4;
    }
    use_lines(word, lanes, has_l1_ ? &l1_ : nullptr, 0, now, outcome);
  }
  access.has_changed_memory |= word.has_changed_memory;
}

void LoadStoreUnit::use_global(Access& access, Mask lanes, Cycles now, Outcome& outcome) {
  ++running_->counters.global_accesses;
  const Caching caching = access.instruction.caching;
  const bool is_cached = has_l1_ && caching <= Caching::kReadOnly &&
                         config_.l1_loads >= (caching == Caching::kReadOnly ? CachedLoads::kReadOnly
                                                                            : CachedLoads::kAll);
  Cache* cache = is_cached ? &l1_ : nullptr;
  if (config_.coalescing != Coalescing::kInOrder)
    return use_lines(access, lanes, cache,
                     is_cached && config_.coalescing == Coalescing::kLines ? kWholeLine : 0, now,
                     outcome);
  for (const Mask half : {lanes & 0xFFFF, lanes & 0xFFFF0000}) {
    if (half != 0 && is_in_order(access, half)) {
      const bool is_upper = access.addresses[std::countr_zero(half)] % kLineBytes >= kLineBytes / 2;
      use_lines(access, half, cache,
                access.bytes > 4 ? kWholeLine
                : is_upper       ? 0xC
                                 : 0x3,
                now, outcome);
    } else {
      for_each_lane(half,
                    [&](int lane) { use_lines(access, lane_bit(lane), cache, 0, now, outcome); });
    }
  }
}

const DeviceBuffer& LoadStoreUnit::buffer_of(const Access& access, Mask lanes,
                                             std::uint64_t highest) const {
  const auto at = [&](std::uint64_t address) {
    return address >> kSlotBits < kSlots ? chip_.buffers[address >> kSlotBits] : nullptr;
  };
  const DeviceBuffer* buffer = at(highest);
  const bool is_forbidden =
      highest >> kSlotBits == kConstSlot && access.does != Access::Does::kLoad;
  if (buffer != nullptr && offset_in_slot(highest) + access.checked <= buffer->bytes &&
      !is_forbidden)
    return *buffer;
  int lane = std::countr_zero(lanes);
  while (buffer != nullptr && !is_forbidden &&
         ((lanes & lane_bit(lane)) == 0 ||
          offset_in_slot(access.addresses[lane]) + access.checked <= buffer->bytes))
    ++lane;
  const std::uint64_t address = access.addresses[lane];
  const DeviceBuffer* nearest = at(address + slot_address(1) / 2);
  const std::string place =
      nearest == nullptr
          ? fmt::format("address {:#x}, which is in no buffer", address)
          : fmt::format("byte {} of '{}', which has {}",
                        static_cast<std::int64_t>(address - slot_address(nearest->slot)),
                        nearest->name, nearest->bytes);
  throw LaneFault{
      lane, fmt::format("{} {} of {} bytes at {}", is_forbidden ? "forbidden" : "out-of-bounds",
                        verb_of(access), access.bytes, place)};
}

void LoadStoreUnit::use_lines(Access& access, Mask lanes, Cache* cache, Sectors at_least,
                              Cycles now, Outcome& outcome) {
  outcome.reason = Stall::kMemory;
  for (Ticks least = access.instruction.timing.ticks; lanes != 0; least = kTicksPerCycle) {
    const std::uint64_t address = access.addresses[std::countr_zero(lanes)];
    Piece piece = {
        lanes & simd_.lanes_with(access.addresses.data(), kLineBits, address >> kLineBits),
        address,
        0,
        {},
        0,
        0};
    lanes &= ~piece.lanes;
    std::uint64_t highest = 0;
    for_each_lane(piece.lanes, [&](int lane) {
      piece.bytes.add(access.addresses[lane] % kLineBytes, access.bytes);
      highest = std::max(highest, access.addresses[lane]);
    });
    const DeviceBuffer& buffer = buffer_of(access, piece.lanes, highest);
    piece.line = (buffer.physical + offset_in_slot(address)) / kLineBytes;
    if (buffer.is_managed) {
      const auto [physical, due] = chip_.unified.translate(address, now);
      piece.line = physical / kLineBytes;
      outcome.page.include(due);
      if (std::exchange(evictions_seen_, chip_.unified.evictions()) != chip_.unified.evictions())
        invalidate_l1();
    }
    const bool loads = access.does == Access::Does::kLoad;
    piece.wanted = piece.bytes.touched() | (loads ? at_least : 0);
    running_->counters.sectors += cache == &constants_ ? 0 : std::popcount(piece.wanted);
    piece.at = occupy(now, cache == &constants_
                               ? ceil_div(access.bytes * kTicksPerCycle, config_.constant.width)
                               : std::max(least, bytes_in(piece.bytes.touched()) * kTicksPerCycle /
                                                     config_.l1.width));
    outcome.data.include(loads && cache != nullptr ? read_through(*cache, access, piece)
                                                   : pass_to_l2(access, piece));
  }
}

// The TLBs are asked only on the way out, since the L1 is virtually indexed.
L2Cache::Opened LoadStoreUnit::open_in_l2(L2Cache::Request request, std::uint64_t address) {
  const auto port_ticks = [&](Sectors sectors) {
    return bytes_in(sectors) * kTicksPerCycle / config_.port_width;
  };
  const Cycles start = request.at;
  if (const Sectors written = request.written.touched(); written != 0)
    request.at = outward_.book(request.at, port_ticks(written));
  if (request.read != 0) request.at = inward_.book(request.at, port_ticks(request.read));
  const std::uint64_t page = address / config_.tlb.page;
  const bool is_near = tlb_.touch(page).is_hit;
  ++(is_near ? running_->counters.tlb.hits : running_->counters.tlb.misses);
  const Cycles translation = is_near                           ? 0
                             : chip_.l2_tlb.touch(page).is_hit ? config_.tlb.l2_latency
                                                               : config_.tlb.walk_latency;
  L2Cache::Opened opened = chip_.l2.open(request);
  opened.due = opened.due.after(translation);
  if (opened.served > start + kCrossbarQueue) close_until(opened.served - kCrossbarQueue);
  heed_dram_queue();
  return opened;
}

Due LoadStoreUnit::read_through(Cache& cache, Access& access, const Piece& piece) {
  const auto [entry, is_hit] = cache.tags.touch(piece.line);
  Cache::Line& line = cache.lines[entry];
  std::byte* data = cache.data_of(entry);
  if (!is_hit) line = {};
  const Sectors missing = piece.wanted & ~line.valid;
  HitCount& count = &cache == &l1_ ? running_->counters.l1 : running_->counters.constant;
  count.hits += std::popcount(piece.wanted & ~missing);
  count.misses += std::popcount(missing);
  if (missing != 0) {
    const L2Cache::Opened opened = open_in_l2({piece.line, missing, {}, piece.at}, piece.address);
    for_each_sector(missing, [&](std::size_t at) {
      if (cache.sram.has_faults()) cache.sram.before_write(data + at, kSectorBytes, piece.at);
      std::memcpy(data + at, opened.data + at, kSectorBytes);
    });
    chip_.l2.close();
    line.valid |= missing;
    line.due.include(opened.due);
  }
  if (cache.sram.has_faults())
    for_each_sector(piece.bytes.touched(), [&](std::size_t at) {
      cache.sram.before_read(data + at, kSectorBytes, piece.at);
    });
  access.move(piece.lanes, data, kLineBytes - 1);
  line.due.settle();
  return {std::max(line.due.at, piece.at + cache.config.latency), line.due.open, line.due.delay};
}

// A write keeps this SM's own L1 up to date, and one of local memory is kept there.
Due LoadStoreUnit::pass_to_l2(Access& access, const Piece& piece) {
  using enum Access::Does;
  const Cycles turns = access.does == kAtomic ? most_in_one_bank(access, piece.lanes, kWarpSize) *
                                                    config_.atomic_interval
                                              : 0;
  const L2Cache::Opened opened = open_in_l2(
      {piece.line, access.does == kStore ? 0 : piece.wanted,
       access.does == kLoad ? LineBytes() : piece.bytes, piece.at, turns, access.looks_for_change},
      piece.address);
  access.move(piece.lanes, opened.data, kLineBytes - 1);
  if (access.does != kLoad && has_l1_) {
    const bool is_local = piece.address >> kSlotBits == kLocalPoolSlot;
    const auto [entry, is_hit] = is_local ? l1_.tags.touch(piece.line) : l1_.tags.find(piece.line);
    if (is_local && !is_hit) l1_.lines[entry] = {};
    if (is_local) l1_.lines[entry].valid |= piece.bytes.filled();
    const Sectors updated = is_hit || is_local ? l1_.lines[entry].valid & piece.bytes.touched() : 0;
    std::byte* cached = l1_.data_of(entry);
    const Sectors merged = updated & ~opened.whole;
    for_each_sector(updated, [&](std::size_t at) {
      const bool is_merged = (merged >> at / kSectorBytes & 1) != 0;
      if (l1_.sram.has_faults()) {
        if (is_merged) l1_.sram.before_read(cached + at, kSectorBytes, piece.at);
        l1_.sram.before_write(cached + at, kSectorBytes, piece.at);
      }
      if (!is_merged) std::memcpy(cached + at, opened.data + at, kSectorBytes);
    });
    if (merged != 0) piece.bytes.without(LineBytes::all_of(~merged)).copy(opened.data, cached);
  }
  chip_.l2.close();
  return opened.due;
}

}  // namespace tvp::gpu
