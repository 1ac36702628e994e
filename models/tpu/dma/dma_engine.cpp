#include "models/tpu/dma/dma_engine.h"

#include <bit>

#include "models/isa/address_map.h"
#include "models/isa/registers.h"
#include "models/tpu/dma/copy_sequencer.h"
#include "models/tpu/dma/scatter.h"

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
  check_command(command.header.bytes == sizeof command || sums(command) || scatters(command),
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
    const DmaDim& indexed = command.dims[gather.dim];
    check_reach(scatters(command) ? indexed.target_stride : indexed.source_stride, gather.limit);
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

Buffer filled_tile(const DmaCommand& command, std::int64_t elements) {
  const std::int64_t bytes = command.element_bytes;
  Buffer tile(static_cast<std::size_t>(elements * bytes));
  if (command.fill == 0) {
    std::memset(tile.data(), 0, tile.size());
  } else {
    copy_elements(tile.data(), bytes, reinterpret_cast<const std::byte*>(&command.fill), 0,
                  elements, bytes);
  }
  return tile;
}

// The whole tile: `source`, which may be missing, inside its border of fill values.
TileData padded(const DmaCommand& command, TileData* source, std::int64_t elements) {
  const std::int64_t bytes = command.element_bytes;
  Buffer tile = filled_tile(command, elements);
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

// Gathered data arrives index by index, so that dimension is written outermost.
Strided target_walk(const DmaCommand& command) {
  Strided walk(command.element_bytes);
  if (command.gather.index_bytes != 0) {
    const DmaDim& dim = command.dims[command.gather.dim];
    walk.add_loop(dim.extent, dim.target_stride);
  }
  for (int d = 0; d < command.rank; ++d) {
    if (!is_gathered(command, d))
      walk.add_loop(command.dims[d].extent, command.dims[d].target_stride);
  }
  return walk;
}

void list_sum(Job& job, std::int64_t elements) {
  const auto& command = job.as<isa::SummingDmaCommand>();
  if (!job.sum) job.sum = std::make_unique<TileSum>();
  job.has_sum = true;
  TileSum& sum = *job.sum;
  sum.shape = {command.type, command.addends[1] == 0 ? 2 : 3, elements};
  sum.pattern = bytes_in_a_row(sum.shape.terms * sum.shape.term_bytes());
  sum.scatter.reset();
  sum.moves_data = job.moves_data;
}

}  // namespace

Cycles DmaEngine::latency_of(const DmaCommand& command) const {
  const std::uint64_t target = command.target % bit(isa::kChipShift);
  const auto is_in_core = [](std::uint64_t address) {
    return isa::is_cores_own(address) || (address >= isa::kCoreWindows && address < isa::kHbm);
  };
  const Cycles latency =
      config_.latency +
      (is_in_core(command.source) || is_in_core(target) ? config_.core_latency : 0);
  return latency - (target >= isa::kHbm ? std::min(latency, config_.posted_cycles) : 0);
}

Cycles DmaEngine::index_cycles(const DmaCommand& command) const {
  return command.dims[command.gather.dim].extent * config_.index_interval;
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

// The addends are dense, so one transaction reads them together with a source that is dense too.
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

Cycles* DmaEngine::link_to(std::uint64_t address) const {
  const std::uint64_t owner = (address - isa::kCoreWindows) / isa::kCoreWindowSize;
  return owner >= cores_ || owner == core_ ? nullptr : &core_links_[owner / 2];
}

void DmaEngine::reserve_core_links(Job& job, std::uint64_t bytes) const {
  for (const std::uint64_t address : {job.as<DmaCommand>().source, job.as<DmaCommand>().target}) {
    Cycles* free = link_to(address);
    if (free == nullptr) continue;
    *free = std::max(*free, job.start) + ceil_div(bytes, config_.core_link_width);
    job.link_done_at = std::max(job.link_done_at, *free);
  }
}

Cycles DmaEngine::end_of_write(const Job& job, Cycles data_at) const {
  const auto& command = job.as<DmaCommand>();
  Cycles end = std::max(data_at, job.link_done_at) + latency_of(command);
  for (const std::uint64_t address : {command.source, command.target})
    end += link_to(address) == nullptr ? 0 : config_.core_link_latency;
  return end;
}

void DmaEngine::start(Job& job) {
  const auto& command = job.as<DmaCommand>();
  if (sums(command)) check_sum(job.as<isa::SummingDmaCommand>());
  if (scatters(command)) check_scatter(job.as<isa::ScatteringDmaCommand>());
  const std::int64_t elements = check(command, cores_);
  if (elements == 0) return;
  reserve_core_links(job, elements * command.element_bytes);
  // A scatter does not know yet where it will write.
  if (command.target >> isa::kChipShift == 0 && !scatters(command))
    job.add_streamed_write(isa::on_chip(core_, command.target), {target_walk(command)},
                           job.start + latency_of(command));
  if (sums(command)) {
    read_source(job, {});
    read_addends(job);
    return list_sum(job, elements);
  }
  const isa::Gather& gather = command.gather;
  if (gather.index_bytes == 0) return read_source(job, {});

  // The addresses depend on the indices, so a timing-only run reads them too.
  Strided list(gather.index_bytes);
  list.add_loop(command.dims[gather.dim].extent, gather.index_bytes);
  job.reads.push_back({isa::on_chip(core_, gather.indices), {list}});
}

bool DmaEngine::scatter(Job& job, Cycles now) const {
  job.results_at = now;
  if (job.reads.empty()) return true;
  if (job.round == 0) {
    job.results_at +=
        std::max<Cycles>(read_scattered_blocks(job, core_), index_cycles(job.as<DmaCommand>()));
    return false;
  }
  if (backend_ != nullptr && job.moves_data)
    backend_->count(DmaBackend::ModelWork::kScatter, job.reads[0].pattern.bytes());
  write_scattered_blocks(job, core_);
  job.results_at = end_of_write(job, now);
  return true;
}

bool DmaEngine::execute(Job& job, Cycles now) {
  const auto& command = job.as<DmaCommand>();
  if (scatters(command)) return scatter(job, now);
  if (command.gather.index_bytes != 0 && job.round == 0 && !job.reads.empty()) {
    const std::vector<Transfer> list = std::exchange(job.reads, {});
    check_unpoisoned(list[0]);
    read_source(job, offsets_of(command, list[0].data->own()));
    // Later jobs read only once this one has, so that is the whole engine's rate.
    job.results_at = now + index_cycles(command);
    return false;
  }

  // Without a streamed write, the copy is empty or goes to another chip.
  if (job.writes.empty()) {
    const Strided walk = target_walk(command);
    if (walk.elements() == 0 && command.arrival.amount == 0) {
      job.results_at = now;
      return true;
    }
    job.add_write(isa::on_chip(core_, command.target), {walk}, nullptr);
    job.writes[0].signal = {command.arrival.flag, command.arrival.core, command.arrival.amount,
                            job.id};
  }
  if (job.has_sum) {
    std::ranges::for_each(job.reads, check_unpoisoned);
    job.sum->data = job.reads[0].data;
    job.sum->addends = job.reads.size() > 1 ? job.reads[1].data : nullptr;
    return true;
  }
  Transfer& write = job.writes[0];
  const Strided& walk = write.pattern.walk;
  if (!job.reads.empty()) write.data = job.reads[0].data;
  if (job.moves_data && walk.elements() > 0 &&
      (!write.data || std::ssize(*write.data) != walk.bytes())) {
    write.data = std::make_shared<TileData>(padded(command, write.data.get(), walk.elements()));
  }
  const Cycles moved_at = backend_ != nullptr && write.data ? move_in_backend(job) : 0;
  job.results_at = std::max(moved_at, end_of_write(job, now));
  return true;
}

Cycles DmaEngine::move_in_backend(Job& job) {
  const auto& command = job.as<DmaCommand>();
  Transfer& write = job.writes[0];
  const std::uint64_t read_bytes = job.reads.empty() ? 0 : job.reads[0].pattern.bytes();
  backend_->count(DmaBackend::ModelWork::kPadding, write.data->size() - read_bytes);
  if (read_bytes == 0) return 0;

  Buffer tile = filled_tile(command, write.pattern.walk.elements());
  sequence_copies(command, job.reads[0], write.address, tile.data(), *backend_);
  const Cycles cycles = backend_->finish_tile();
  write.data = std::make_shared<TileData>(std::move(tile), write.data->poison());
  // A gather has left the cycle of its indices in results_at.
  backend_free_at_ = std::max({backend_free_at_, job.start, job.results_at}) + cycles;
  return backend_free_at_;
}

void DmaEngine::take_sum(Job& job, Cycles now) {
  if (backend_ != nullptr && job.moves_data)
    backend_->count(DmaBackend::ModelWork::kSum, job.writes[0].pattern.bytes());
  job.writes[0].data = std::move(job.sum->result);
  job.results_at = end_of_write(job, now);
}

}  // namespace tvp
