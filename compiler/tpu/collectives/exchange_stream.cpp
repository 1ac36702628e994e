#include "compiler/tpu/collectives/exchange_stream.h"

#include "support/input_error.h"
#include "support/text.h"

namespace tvp {
namespace {

using isa::CommandKind;

}  // namespace

TiledBox::TiledBox(Shape sizes, Shape strides, std::int64_t most_elements)
    : sizes_(std::move(sizes)), strides_(std::move(strides)), tile_(sizes_.size()) {
  std::int64_t inside = 1;
  for (std::size_t d = sizes_.size(); d-- > 0;) {
    const std::int64_t count = ceil_div(
        sizes_[d], std::max<std::int64_t>(1, std::min(most_elements, kMostElements) / inside));
    tile_[d] = count == 0 ? 1 : ceil_div(sizes_[d], count);
    tiles_ *= ceil_div(sizes_[d], tile_[d]);
    inside = count > 1 ? isa::kMaxTileElements : inside * tile_[d];
  }
}

TiledBox::Tile TiledBox::tile(task::Builder& code, Expr number) const {
  Tile tile = {0, {tile_.begin(), tile_.end()}};
  for (std::size_t d = sizes_.size(); d-- > 0;) {
    const std::int64_t count = ceil_div(sizes_[d], tile_[d]);
    const Expr start = code.let(number % count * tile_[d]);
    number = number / count;
    tile.offset = tile.offset + start * strides_[d];
    if (sizes_[d] % tile_[d] != 0) tile.extents[d] = code.let(smaller(sizes_[d] - start, tile_[d]));
  }
  return tile;
}

ExchangeStream::ExchangeStream(CommandStream& stream, std::uint64_t& hbm_used,
                               const CompilerProfile& profile, bool is_in_background)
    : stream_(stream),
      chip_(stream.chip()),
      profile_(profile),
      hbm_used_(hbm_used),
      is_in_background_(is_in_background),
      queue_(stream.collectives()),
      flags_(stream.code(), chip_.units.size()) {}

std::int64_t ExchangeStream::allocate(std::int64_t bytes) {
  if (scratch_) return std::exchange(*scratch_, *scratch_ + room_for(bytes));
  const std::uint64_t start = round_up(hbm_used_, kKiB);
  require(fits(start, bytes, chip_.hbm.size()),
          "with the buffers of its collectives, it does not fit in a chip's {} of HBM",
          format_bytes(chip_.hbm.size()));
  hbm_used_ = start + bytes;
  return static_cast<std::int64_t>(isa::kHbm + start);
}

void ExchangeStream::restart_counts() {
  if (phases_ > 0) subtract_from_flag(code(), flags_.phase_flag(), 2 * std::exchange(phases_, 0));
  flags_.subtract_counts();
}

void ExchangeStream::fence(int half, const std::function<void(Draft&)>& add_waits,
                           const std::vector<task::Access>& accesses) {
  code().when_zero(stream_.core() - half % static_cast<std::int64_t>(chip_.cores), [&] {
    Draft draft(CommandKind::kSync, sizeof(isa::Header), false);
    if (is_in_background_) {  // a copy of nothing
      draft = {CommandKind::kDma, sizeof(isa::DmaCommand), false};
      draft.as<isa::DmaCommand>().element_bytes = draft.as<isa::DmaCommand>().rank = 1;
    }
    wait_for_phase(draft, {});
    if (add_waits) add_waits(draft);
    draft.header().signal = {static_cast<std::uint8_t>(flags_.phase_flag()), isa::kEveryCore, 0, 1};
    stream_.push_uncounted(is_in_background_ ? queue_.first : isa::kSyncQueue, draft, accesses);
  });
}

void ExchangeStream::begin(std::string name, std::uint32_t layer, ElementType type, bool is_live,
                           const std::vector<task::Access>& accesses) {
  type_ = type;
  is_live_ = is_live;
  code().begin_task(std::move(name), layer);
  for (const int half : {0, 1}) fence(half, nullptr, accesses);
  ++phases_;
}

void ExchangeStream::end() { code().end_task(task::Wait{flags_.phase_flag(), 1, 2 * phases_}); }

void ExchangeStream::on_each_core(const std::function<void(int, int)>& body) {
  const int cores = chip_.cores > 1 ? 2 : 1;
  for (int core = 0; core < cores; ++core)
    code().when_zero(stream_.core() - core, [&] { body(core, cores); });
}

void ExchangeStream::end_phase(const std::function<std::vector<Arrival>(int)>& arrivals_of) {
  for (const int half : {0, 1}) {
    fence(half, [&](Draft& draft) {
      draft.wait(code().all_of(queue_));
      for (const auto& [flag, count] : arrivals_of ? arrivals_of(half) : std::vector<Arrival>())
        draft.wait(flag, count);
    });
  }
  ++phases_;
}

void ExchangeStream::wait_for_phase(Draft& draft, const std::vector<Arrival>& arrivals) const {
  draft.wait(flags_.phase_flag(), 2 * phases_);
  for (const auto& [flag, count] : arrivals) draft.wait(flag, count);
}

TiledBox ExchangeStream::messages_of(std::int64_t elements, std::int64_t most) const {
  return {{elements},
          {1},
          std::max<std::int64_t>(kSmallestMessage / size_of(type_), ceil_div(elements, most))};
}

void ExchangeStream::copy(const TiledBox::Tile& tile, const Place& source, const Target& target,
                          const std::vector<Arrival>& after, const std::vector<Expr>& addends,
                          std::optional<Queues> queue) {
  Draft draft(CommandKind::kDma,
              addends.empty() ? sizeof(isa::DmaCommand) : sizeof(isa::SummingDmaCommand), is_live_);
  wait_for_phase(draft, after);
  for (std::size_t i = 0; i < addends.size(); ++i) {
    auto& summing = draft.as<isa::SummingDmaCommand>();
    summing.type = type_;
    draft.set(summing.addends.at(i), addends[i]);
  }
  auto& command = draft.as<isa::DmaCommand>();
  draft.set(command.source, source.address);
  draft.set(command.target, target.place.address + (target.chip + 1) * static_cast<std::int64_t>(
                                                                           bit(isa::kChipShift)));
  if (!target.chip.is(-1))
    command.arrival = {static_cast<std::uint8_t>(target.flag), isa::kEveryCore, 1};
  command.element_bytes = size_of(type_);
  for (std::size_t d = 0; d < tile.extents.size(); ++d) {
    if (tile.extents[d].is(1)) continue;
    isa::DmaDim& dim = command.dims.at(command.rank++);
    draft.set(dim.extent, tile.extents[d]);
    dim.source_stride = source.strides[d] * size_of(type_);
    dim.target_stride = target.place.strides[d] * size_of(type_);
  }
  stream_.push(queue.value_or(queue_), std::move(draft));
}

void ExchangeStream::copy_locally(const Expr& source, const Expr& target, std::int64_t elements) {
  const TiledBox box({elements}, {1}, elements);
  code().when_zero(stream_.core(), [&] {
    code().loop(0, box.tiles(), [&](const Expr& number) {
      const TiledBox::Tile tile = box.tile(code(), number);
      const Expr offset = tile.offset * size_of(type_);
      copy(tile, {source + offset, {1}}, {{target + offset, {1}}}, {});
    });
  });
}

void ExchangeStream::signal(const Expr& chip, int flag) {
  const Place anywhere = {static_cast<std::int64_t>(isa::kHbm), {1}};
  copy({0, {0}}, anywhere, {anywhere, chip, flag}, {});
}

}  // namespace tvp
