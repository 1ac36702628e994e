#include "models/tpu/dma/dma_engine.h"

#include <bit>

#include "models/isa/address_map.h"
#include "models/isa/registers.h"

namespace tvp {
namespace {

using isa::DmaCommand;
using isa::DmaDim;

// Keeps every offset within a tile far from overflowing.
constexpr std::int64_t kMaxReach = std::int64_t{1} << 48;

std::int64_t unpadded(const DmaDim& dim) {
  return std::max<std::int64_t>(0, std::int64_t{dim.extent} - dim.lead - dim.trail);
}

bool is_gathered(const DmaCommand& command, int dim) {
  return command.gather.index_bytes != 0 && command.gather.dim == dim;
}

void check_reach(std::int64_t stride, std::uint64_t positions) {
  const std::int64_t most =
      kMaxReach / static_cast<std::int64_t>(std::clamp<std::uint64_t>(positions, 1, kMaxReach));
  check_command(stride >= -most && stride <= most, "a stride reaches past the address space");
}

bool sums(const DmaCommand& command) {
  return command.header.bytes == sizeof(isa::SummingDmaCommand);
}

void check_sum(const isa::SummingDmaCommand& command) {
  check_zero(command.reserved, "the sum's reserved field");
  check_command((command.type == ElementType::kF32 || command.type == ElementType::kBf16 ||
                 command.type == ElementType::kI32) &&
                    command.copy.element_bytes == size_of(command.type),
                "a sum is of float32, bfloat16 or int32");
  check_command(
      command.addends[0] != 0 && (command.addends[0] | command.addends[1]) >> isa::kChipShift == 0,
      "an addend has no address on this chip");
  const bool pads = std::ranges::any_of(
      command.copy.dims, [](const DmaDim& dim) { return (dim.lead | dim.trail) != 0; });
  check_command(!pads && command.copy.gather.index_bytes == 0, "a sum cannot pad or gather");
}

// Returns the number of elements written.
std::int64_t check(const DmaCommand& command, std::uint64_t cores) {
  check_command(command.header.bytes == sizeof command || sums(command),
                "the descriptor has the wrong size");
  check_zero(command.reserved, "the reserved field");
  check_unused(command.dims, command.rank, "dimensions");
  check_command(std::has_single_bit(command.element_bytes) && command.element_bytes <= 8,
                "an element has 1, 2, 4 or 8 bytes, not {}", command.element_bytes);
  check_command((command.source | command.gather.indices) >> isa::kChipShift == 0,
                "a DMA can write to another chip, but not read from one");
  if (command.target >> isa::kChipShift == 0)
    check_zero(command.arrival, "the arrival of a copy within the chip");
  check_command(command.arrival.flag < isa::kFlagCount &&
                    (command.arrival.core < cores || command.arrival.core == isa::kEveryCore),
                "the arrival names no flag of any core");

  const isa::Gather& gather = command.gather;
  if (gather.index_bytes == 0) {
    check_zero(gather, "an unused gather field");
  } else {
    check_zero(gather.reserved, "the gather's reserved field");
    check_command(gather.index_bytes == 4 || gather.index_bytes == 8, "an index has 4 or 8 bytes");
    check_command(gather.dim < command.rank, "the gathered dimension does not exist");
    check_command(gather.limit <= kMaxReach, "the gather's limit is too large");
    check_reach(command.dims[gather.dim].source_stride, gather.limit);
  }
  std::array<std::uint32_t, isa::kMaxRank> extents{};
  for (int d = 0; d < command.rank; ++d) {
    const DmaDim& dim = command.dims[d];
    check_zero(dim.reserved, "a dimension's reserved field");
    check_command(gather.index_bytes == 0 || (dim.lead | dim.trail) == 0, "a gather cannot pad");
    check_reach(dim.source_stride, dim.extent);
    check_reach(dim.target_stride, dim.extent);
    extents[d] = dim.extent;
  }
  return checked_volume(std::span(extents).first(command.rank));
}

std::vector<std::int64_t> offsets_of(const DmaCommand& command, const std::byte* indices) {
  const isa::Gather& gather = command.gather;
  const auto limit = static_cast<std::int64_t>(gather.limit);
  std::vector<std::int64_t> offsets(command.dims[gather.dim].extent);
  for (std::size_t i = 0; i < offsets.size(); ++i) {
    const std::int64_t index = gather.index_bytes == 4
                                   ? load_unaligned<std::int32_t>(indices + 4 * i)
                                   : load_unaligned<std::int64_t>(indices + 8 * i);
    if (index < -limit || index >= limit) {
      throw CommandError(
          fmt::format("index {} is out of range: it must be in [{}, {}]", index, -limit, limit - 1),
          Fault::Kind::kBadInput);
    }
    offsets[i] = (index < 0 ? index + limit : index) * command.dims[gather.dim].source_stride;
  }
  return offsets;
}

// The whole tile: `source`, which may be missing, inside its border of fill values.
TileData padded(const DmaCommand& command, TileData* source, std::int64_t elements) {
  const std::int64_t bytes = command.element_bytes;
  Buffer tile(static_cast<std::size_t>(elements * bytes));
  if (command.fill == 0) {
    std::memset(tile.data(), 0, tile.size());
  } else {
    copy_elements(tile.data(), bytes, reinterpret_cast<const std::byte*>(&command.fill), 0,
                  elements, bytes);
  }
  if (source == nullptr) return TileData(std::move(tile));

  Strided inside(bytes);
  std::int64_t corner = 0;
  std::int64_t stride = elements * bytes;
  for (const DmaDim& dim : std::span(command.dims).first(command.rank)) {
    stride /= dim.extent;
    inside.add_loop(unpadded(dim), stride);
    corner += dim.lead * stride;
  }
  inside.scatter(source->own(), tile.data() + corner);
  std::vector<Poison> poison = source->poison();
  for (Poison& byte : poison)
    byte.offset = corner + inside.offset_of(static_cast<std::int64_t>(byte.offset));
  return TileData(std::move(tile), std::move(poison));
}

}  // namespace

Cycles DmaEngine::latency_of(const DmaCommand& command) const {
  const std::uint64_t target = command.target % bit(isa::kChipShift);
  const auto is_in_core = [](std::uint64_t address) {
    return address < isa::kCoreWindowSize || (address >= isa::kCoreWindows && address < isa::kHbm);
  };
  const Cycles latency =
      config_.latency +
      (is_in_core(command.source) || is_in_core(target) ? config_.core_latency : 0);
  return latency - (target >= isa::kHbm ? std::min(latency, config_.posted_cycles) : 0);
}

void DmaEngine::read_source(Job& job, std::vector<std::int64_t> offsets) const {
  const auto& command = job.as<DmaCommand>();
  Strided walk(command.element_bytes);
  std::uint64_t first = command.source;
  for (int d = 0; d < command.rank; ++d) {
    const DmaDim& dim = command.dims[d];
    if (unpadded(dim) == 0) return;
    if (!is_gathered(command, d)) walk.add_loop(unpadded(dim), dim.source_stride);
    first += dim.lead * dim.source_stride;
  }
  job.add_read(isa::on_chip(core_, first), {.walk = walk, .offsets = std::move(offsets)});
}

// They join the source's transaction if that is dense too.
void DmaEngine::read_addends(Job& job) const {
  if (!job.reads[0].pattern.walk.is_contiguous()) {
    const std::int64_t bytes = job.as<DmaCommand>().element_bytes;
    Strided dense(bytes);
    dense.add_loop(job.reads[0].pattern.walk.elements(), bytes);
    job.add_read(job.reads[0].address, {dense});
  } else {
    job.reads[0].pattern.offsets = {0};
  }
  Transfer& read = job.reads.back();
  for (const std::uint64_t address : job.as<isa::SummingDmaCommand>().addends) {
    if (address != 0)
      read.pattern.offsets.push_back(
          static_cast<std::int64_t>(isa::on_chip(core_, address) - read.address));
  }
}

std::shared_ptr<TileData> DmaEngine::add_up(Job& job, std::int64_t elements, Cycles now) const {
  const auto& command = job.as<isa::SummingDmaCommand>();
  StreamedSum sum = {command.type, elements, command.addends[1] == 0 ? 2 : 3, {}, job.start};
  for (const Transfer& read : job.reads) {
    check_unpoisoned(read);
    for (std::size_t done = 0; read.data && done < read.data->size();
         done += size_of(command.type) * elements)
      sum.values.push_back(read.data->own() + done);
  }
  vpu_(sum, job.header().layer, now);
  job.results_at = sum.done_at + latency_of(job.as<DmaCommand>());
  return sum.result;
}

void DmaEngine::cross_to_other_core(Job& job, std::uint64_t bytes) const {
  for (const std::uint64_t address : {job.as<DmaCommand>().source, job.as<DmaCommand>().target}) {
    const std::uint64_t owner = (address - isa::kCoreWindows) / isa::kCoreWindowSize;
    if (owner >= cores_ || owner == core_) continue;
    Cycles& free = core_links_[owner / 2];
    free = std::max(free, job.start) + ceil_div(bytes, config_.core_link_width);
    job.results_at = std::max(job.results_at, free + latency_of(job.as<DmaCommand>())) +
                     config_.core_link_latency;
  }
}

void DmaEngine::start(Job& job) {
  const auto& command = job.as<DmaCommand>();
  if (sums(command)) check_sum(job.as<isa::SummingDmaCommand>());
  if (check(command, cores_) == 0) return;
  if (sums(command)) {
    read_source(job, {});
    return read_addends(job);
  }
  const isa::Gather& gather = command.gather;
  if (gather.index_bytes == 0) return read_source(job, {});

  // The addresses depend on the indices, so a timing-only run reads them too.
  Strided list(gather.index_bytes);
  list.add_loop(command.dims[gather.dim].extent, gather.index_bytes);
  job.reads.push_back({isa::on_chip(core_, gather.indices), {list}});
}

bool DmaEngine::execute(Job& job, Cycles now) {
  const auto& command = job.as<DmaCommand>();
  const bool gathers = command.gather.index_bytes != 0;
  if (gathers && job.round == 0 && !job.reads.empty()) {
    const std::vector<Transfer> list = std::exchange(job.reads, {});
    check_unpoisoned(list[0]);
    read_source(job, offsets_of(command, list[0].data->own()));
    return false;
  }

  // Gathered data arrives index by index, so that dimension is written outermost.
  Strided walk(command.element_bytes);
  if (gathers) {
    const DmaDim& dim = command.dims[command.gather.dim];
    walk.add_loop(dim.extent, dim.target_stride);
  }
  for (int d = 0; d < command.rank; ++d) {
    if (!is_gathered(command, d))
      walk.add_loop(command.dims[d].extent, command.dims[d].target_stride);
  }
  job.results_at = now;
  if (walk.elements() == 0 && command.arrival.amount == 0) return true;
  job.results_at += latency_of(command);

  std::shared_ptr<TileData> data = job.reads.empty() ? nullptr : job.reads.back().data;
  if (sums(command) && walk.elements() > 0) data = add_up(job, walk.elements(), now);
  cross_to_other_core(job, walk.bytes());
  if (job.moves_data && walk.elements() > 0 && (!data || std::ssize(*data) != walk.bytes())) {
    data = std::make_shared<TileData>(padded(command, data.get(), walk.elements()));
  }
  job.add_write(isa::on_chip(core_, command.target),
                {.walk = walk, .streaming_since = job.start + latency_of(job.as<DmaCommand>())},
                std::move(data));
  job.writes.back().signal = {command.arrival.flag, command.arrival.core, command.arrival.amount,
                              job.id};
  return true;
}

}  // namespace tvp
