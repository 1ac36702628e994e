#include "compiler/tpu/tasks/attention_task.h"

#include <cmath>
#include <map>

#include "compiler/ir/scalar/verify_error.h"
#include "compiler/ir/tensor/attention.h"
#include "compiler/tpu/tasks/attention_lanes.h"
#include "compiler/tpu/tasks/tile_emitter.h"
#include "compiler/tpu/tiling/mxu_split.h"

namespace tvp {
namespace {

class AttentionLoops {
 public:
  AttentionLoops(const KernelSite& site, const KernelSchedule& schedule)
      : stream_(site.stream),
        code_(stream_.code()),
        kernel_(site.kernel),
        attention_(*kernel_.as<kernel::Attention>()),
        emitter_(site),
        specs_(attention_buffers(kernel_)),
        outer_(outer_dim_of(kernel_)),
        inner_(outer_ == kKeyDim ? kQueryDim : kKeyDim),
        halves_(schedule.halves),
        tile_(Tile::first(schedule.tiling.tile)),
        keys_(code_.let(kernel_.extent(kKeyDim, attention_.space[kKeyDim]))) {
    for (std::size_t i = 0; i < specs_.size(); ++i) add_buffers(specs_[i], schedule.buffers[i]);
  }

  // The cores take the pieces in turn, since later queries have more keys.
  void emit() {
    const auto cores = static_cast<std::int64_t>(stream_.chip().cores);
    const std::int64_t pieces = count_along(kBatchDim) * count_along(kHeadDim) *
                                count_along(kGroupDim) * count_along(outer_);
    code_.loop(0, (pieces + cores - 1 - stream_.core()) / cores, [&](const Expr& turn) {
      Expr number = code_.let(turn * cores + stream_.core());
      for (const AttentionDim dim : {outer_, kGroupDim, kHeadDim, kBatchDim}) {
        const std::int64_t count = count_along(dim);
        place(dim, count == 1 ? 0 : number % count * tile_.full_size[dim], attention_.space[dim]);
        number = number / count;
      }
      emit_piece();
    });
  }

 private:
  using Names = std::vector<std::string>;

  std::int64_t count_along(AttentionDim dim) const {
    return ceil_div(attention_.space[dim], tile_.full_size[dim]);
  }

  // The keys before the first query's own.
  Expr past() const { return keys_ - attention_.space[kQueryDim]; }

  void place(AttentionDim dim, const Expr& start, const Expr& end) {
    tile_.start[dim] = code_.let(start);
    tile_.extent[dim] = code_.let(smaller(end - tile_.start[dim], tile_.full_size[dim]));
  }

  // The half of the tile that is being emitted.
  Tile half_tile() const {
    Tile tile = tile_;
    const std::int64_t size = tile.full_size[outer_] = ceil_div(tile_.full_size[outer_], halves_);
    tile.start[outer_] = tile_.start[outer_] + half_ * size;
    tile.extent[outer_] =
        half_ == 0 ? smaller(tile_.extent[outer_], size) : larger(tile_.extent[outer_] - size, 0);
    // The earlier queries see fewer keys.
    if (attention_.is_causal && outer_ == kQueryDim && half_ + 1 < halves_) {
      const Expr seen = tile.start[kQueryDim] + (past() + size) - tile.start[kKeyDim];
      tile.extent[kKeyDim] = smaller(larger(seen, 1), tile.extent[kKeyDim]);
    }
    return tile;
  }

  // That half, one wide in the dimensions that none of these buffers has.
  Tile half_tile_of(const Names& names) const {
    Tile tile = half_tile();
    for (int d = 0; d < std::ssize(tile.full_size); ++d) {
      if (std::ranges::none_of(names, [&](const std::string& name) { return spec(name).has(d); }))
        tile.full_size[d] = 1;
    }
    return tile;
  }

  void add_buffers(const AttentionBuffer& spec, const TileBuffers& room) {
    Shape size = half_tile().full_size;
    for (int d = 0; d < std::ssize(size); ++d) size[d] = spec.has(d) ? size[d] : 1;
    Shape strides = View::dense(size).strides;
    for (std::int64_t& stride : strides) stride *= element_pitch(spec, stream_.chip());
    if (spec.operand != nullptr) strides = Footprint(kernel_, *spec.operand).dim_strides(size);
    const std::int64_t copies = spec.operand != nullptr ? 2 : 1;
    for (std::int64_t copy = 0; copy < room.count; copy += copies)
      buffers_[spec.name].push_back(emitter_.add_buffer(
          room.count > copies ? fmt::format("{}{}", spec.name, copy / copies) : spec.name,
          {room.offset + copy * room.bytes, room.bytes, copies}, strides, spec.type, false));
  }

  const AttentionBuffer& spec(std::string_view name) const {
    return *std::ranges::find(specs_, name, &AttentionBuffer::name);
  }

  // Of the half that is being emitted.
  TileBuffer& buffer(std::string_view name) {
    std::vector<TileBuffer>& copies = buffers_.at(name);
    return copies[half_ % copies.size()];
  }

  void for_each_half(const std::function<void()>& body) {
    for (half_ = 0; half_ < halves_; ++half_) body();
    half_ = 0;
  }

  void either_way(const Expr& flag, const std::function<void(bool)>& body) {
    code_.when_zero(flag, [&] { body(false); }, [&] { body(true); });
  }

  // Sums over the dimensions that `c` lacks.
  void multiply(const std::string& a, const std::string& b, const std::string& c) {
    const Tile tile = half_tile_of({a, b});
    std::vector<Role> roles;
    for (int d = 0; d < std::ssize(tile.full_size); ++d)
      roles.push_back(!spec(c).has(d)   ? Role::kK
                      : !spec(b).has(d) ? Role::kM
                      : spec(a).has(d)  ? Role::kBatch
                                        : Role::kN);
    Shape parts;
    const double cycles =
        split_over_mxus({tile.full_size, roles, attention_.mode}, stream_.chip().mxu, parts);
    verify_that(std::isfinite(cycles), "a tile of attention does not fit the MXUs");
    emitter_.multiply({roles, attention_.mode, parts}, tile, buffer(a), buffer(b), buffer(c));
  }

  void run(const AttentionLanes& lanes) {
    std::vector<const TileBuffer*> operands;
    for (const std::string& name : lanes.operands) operands.push_back(&buffer(name));
    emitter_.run(
        {lanes.program, all_axes(static_cast<int>(attention_.space.size())), {lanes.row_dim}},
        half_tile_of(lanes.operands), operands);
  }

  // Calls visit(number, buffer, tile) for each half of the chosen operands that have halves, and
  // once for the others.
  void for_each_operand(const std::function<bool(const AttentionBuffer&)>& is_chosen,
                        const std::function<void(std::size_t, TileBuffer&, const Tile&)>& visit) {
    for (std::size_t i = 0; i < kernel_.operands.size(); ++i) {
      const AttentionBuffer& spec = specs_[i];
      if (!is_chosen(spec)) continue;
      if (spec.has(outer_)) {
        for_each_half([&] { visit(i, buffer(spec.name), half_tile()); });
      } else {
        visit(i, buffer(spec.name), tile_);
      }
    }
  }

  void load(const std::function<bool(const AttentionBuffer&)>& is_chosen) {
    std::vector<TileBuffer*> chosen;
    for_each_operand(is_chosen,
                     [&](std::size_t, TileBuffer& one, const Tile&) { chosen.push_back(&one); });
    emitter_.turn(chosen);
    for_each_operand(is_chosen, [&](std::size_t i, TileBuffer& one, const Tile& tile) {
      emitter_.move(i, one, tile);
    });
  }

  // The stretch of the inner dimension that the mask leaves to this piece.
  std::pair<Expr, Expr> visible() const {
    const std::int64_t window = attention_.window, queries = attention_.space[kQueryDim];
    if (!attention_.is_causal) return {0, keys_};
    const Expr first = tile_.start[outer_], end = first + tile_.extent[outer_];
    if (outer_ == kQueryDim)
      return {window == 0 ? 0 : larger(first + (past() - (window - 1)), 0), end + past()};
    return {larger(first - past(), 0),
            window == 0 ? queries : smaller(end + (window - 1) - past(), queries)};
  }

  // 1 if any of the tile's scores is masked, and otherwise 0.
  Expr meets_mask() const {
    if (!attention_.is_masked || attention_.window > 0) return attention_.is_masked ? 1 : 0;
    const Expr last_key = tile_.start[kKeyDim] + tile_.extent[kKeyDim] - 1;
    return smaller(larger(last_key - tile_.start[kQueryDim] - past(), 0), 1);
  }

  void emit_piece() {
    const auto is_result = [](const AttentionBuffer& spec) {
      return spec.operand->use == Use::kStore;
    };
    const auto is_position = [](const AttentionBuffer& spec) {
      return spec.name.ends_with("positions");
    };
    const auto load_values = [&](bool for_each_step) {
      load([&](const AttentionBuffer& spec) {
        return !is_result(spec) && !is_position(spec) && spec.has(inner_) == for_each_step;
      });
    };
    load_values(false);
    std::vector<TileBuffer*> results;
    for_each_operand(is_result,
                     [&](std::size_t, TileBuffer& one, const Tile&) { results.push_back(&one); });
    emitter_.turn(results);

    const std::int64_t size = tile_.full_size[inner_];
    const Expr begin = code_.let(visible().first), end = code_.let(visible().second);
    const Expr count = count_along(inner_) == 1 ? 1 : code_.let(pieces_in(end - begin, size));
    code_.loop(0, count, [&](const Expr& step) {
      place(inner_, begin + step * size, end);
      is_first_ = code_.let(1 - smaller(step, 1));
      is_last_ = code_.let((step + 1) / count);
      is_masked_ = code_.let(meets_mask());
      load_values(true);
      code_.when_zero(1 - is_masked_, [&] { load(is_position); });
      attention_.part == AttentionPart::kResult ? step_forward() : step_backward();
    });
    for_each_operand(is_result, [&](std::size_t i, TileBuffer& one, const Tile& tile) {
      emitter_.move(i, one, tile);
    });
  }

  void run_for_step(AttentionLanes (*lanes_of)(const Kernel&, bool is_first, bool is_last)) {
    either_way(is_first_, [&](bool is_first) {
      either_way(is_last_, [&](bool is_last) { run(lanes_of(kernel_, is_first, is_last)); });
    });
  }

  void step_forward() {
    for_each_half([&] { multiply("q", "k", "scores"); });
    for_each_half([&] {
      if (changes_scores_apart(kernel_)) run(change_scores(kernel_));
      either_way(is_masked_, [&](bool masks) {
        either_way(is_first_, [&](bool is_first) { run(weigh_scores(kernel_, masks, is_first)); });
      });
    });
    for_each_half([&] { multiply("weights", "v", "part"); });
    for_each_half([&] { run_for_step(blend_values); });
  }

  void step_backward() {
    for_each_half([&] {
      multiply("q", "k", "scores");
      multiply("d_result", "v", "d_weights");
    });
    for_each_half(
        [&] { either_way(is_masked_, [&](bool masks) { run(weigh_backward(kernel_, masks)); }); });
    for_each_half([&] {
      multiply("d_scores", outer_ == kKeyDim ? "q" : "k", "part");
      if (outer_ == kKeyDim) multiply("weights", "d_result", "second_part");
    });
    for_each_half([&] { run_for_step(add_gradients); });
  }

  CommandStream& stream_;
  task::Builder& code_;
  const Kernel& kernel_;
  const kernel::Attention& attention_;
  TileEmitter emitter_;
  std::vector<AttentionBuffer> specs_;
  AttentionDim outer_, inner_;
  std::int64_t halves_, half_ = 0;
  Tile tile_;
  Expr keys_;
  std::map<std::string_view, std::vector<TileBuffer>> buffers_;
  Expr is_first_, is_last_, is_masked_;  // of the step along the inner dimension
};

}  // namespace

void add_attention_task(const KernelSite& site, const KernelSchedule& schedule) {
  site.stream.code().begin_task(
      fmt::format("{}, tile {}", site.name, to_string(schedule.tiling.tile)), site.layer);
  AttentionLoops(site, schedule).emit();
  site.stream.code().end_task();
}

}  // namespace tvp
