#include "compiler/tpu/tasks/nest_task.h"

#include <ranges>

#include "compiler/tpu/tasks/product_step.h"

namespace tvp {
namespace {

class NestLoops {
 public:
  NestLoops(const KernelSite& site, const KernelSchedule& schedule)
      : stream_(site.stream),
        code_(stream_.code()),
        kernel_(site.kernel),
        nest_(*kernel_.as<kernel::Nest>()),
        tiling_(schedule.tiling),
        grid_(kernel_, tiling_, cores()),
        emitter_(site),
        tile_(Tile::first(tiling_.tile)),
        buffers_(kernel_.operands.size()) {
    for (int d = 0; d < nest_.rank(); ++d) {
      const Expr& size = sizes_.emplace_back(code_.let(kernel_.extent(d, nest_.space[d])));
      counts_.push_back(grid_.counts[d] == 1 ? 1 : code_.let(pieces_in(size, tiling_.tile[d])));
      if (!size.is_constant()) tile_.extent[d] = size;
    }
    for (std::size_t i = 0; i < buffers_.size(); ++i) {
      const KernelOperand& operand = kernel_.operands[i];
      if (emitter_.is_in_place(i)) continue;
      const Footprint footprint(kernel_, operand);
      buffers_[i] = emitter_.add_buffer(fmt::format("#{}", i), schedule.buffers[i],
                                        footprint.dim_strides(tiling_.tile), operand.type, true,
                                        footprint.lead(tiling_.tile));
    }
  }

  // Each core takes a consecutive share of the tiles.
  void emit() {
    if (grid_.tiles == 1) return code_.when_zero(stream_.core(), [&] { emit_tile(0, 0); });
    const Expr tiles = code_.let(tiles_along(tiling_.order));
    const Expr share = code_.let(pieces_in(tiles, cores()));
    const Expr first = code_.let(stream_.core() * share);
    code_.loop(first, smaller(first + share, tiles),
               [&](const Expr& number) { emit_tile(number, number - first); });
  }

 private:
  std::int64_t cores() const {
    return nest_.runs_in_order() ? 1 : static_cast<std::int64_t>(stream_.chip().cores);
  }

  std::size_t index_of(Use use) const { return kernel_.find(use) - kernel_.operands.data(); }

  const TileBuffer* indices_of(const KernelOperand& operand) const {
    return nest_.is_indexed(operand.use) ? &buffers_[index_of(Use::kIndices)] : nullptr;
  }

  Expr tiles_along(const Axes& dims) const {
    Expr count = 1;
    for (const int d : dims) count = count * counts_[d];
    return count;
  }

  // Sets the tile's place along `dims` from its number among their tiles.
  void locate(const Axes& dims, Expr number) {
    for (const int d : std::views::reverse(dims)) {
      if (counts_[d].is(1)) continue;
      const std::int64_t size = tile_.full_size[d];
      tile_.start[d] = code_.let(number % counts_[d] * size);
      number = number / counts_[d];
      if (!(sizes_[d] % size).is(0))
        tile_.extent[d] = code_.let(smaller(sizes_[d] - tile_.start[d], size));
    }
  }

  // When an operand's tile is needed.
  enum class Phase : std::uint8_t { kBeforeProduct, kAtEachStep, kAfterProduct };

  Phase phase_of(const KernelOperand& operand) const {
    if (!nest_.precedes_product(operand.use)) return Phase::kAfterProduct;
    return grid_.changes_with_k(Footprint(kernel_, operand)) ? Phase::kAtEachStep
                                                             : Phase::kBeforeProduct;
  }

  // Brings in the operands that differ from the last step's: indices first, and what a prologue
  // makes last.
  void fetch(Phase phase, const Expr& number, const Expr& tiles_done) {
    Axes in_turn = all_axes(static_cast<int>(buffers_.size()));
    std::ranges::stable_sort(in_turn, {}, [&](int i) {
      const KernelOperand& operand = kernel_.operands[i];
      return operand.use == Use::kIndices ? 0 : operand.is_loaded() ? 1 : 2;
    });
    for (const int i : in_turn) {
      const KernelOperand& operand = kernel_.operands[i];
      if (!is_read(operand.use) || phase_of(operand) != phase) continue;
      if (emitter_.is_in_place(i)) {
        buffers_[i] = emitter_.in_place(i, tile_);
        continue;
      }
      const Expr period = phase == Phase::kAtEachStep
                              ? 1
                              : tiles_along(grid_.dims_without_change(Footprint(kernel_, operand)));
      code_.when_zero(period.is(1) ? 0 : smaller(number % period, tiles_done), [&] {
        emitter_.turn({&buffers_[i]});
        operand.is_loaded() ? emitter_.move(i, buffers_[i], tile_, indices_of(operand))
                            : run_prologue(operand);
      });
    }
  }

  std::vector<const TileBuffer*> all_buffers() const {
    std::vector<const TileBuffer*> all;
    for (const TileBuffer& buffer : buffers_) all.push_back(&buffer);
    return all;
  }

  void run_prologue(const KernelOperand& made) {
    Axes dims = made.view.memory_order();
    std::erase_if(dims, [&](int d) { return !made.view.varies(d); });
    emitter_.run({nest_.prologue, dims, {}}, tile_, all_buffers());
  }

  void multiply(const Expr& number, const Expr& tiles_done) {
    const Axes summed = nest_.dims_with(Role::kK);
    const Expr steps = code_.let(tiles_along(summed));
    const ProductTiles tiles = {
        buffers_[index_of(Use::kLeft)], buffers_[index_of(Use::kRight)],
        buffers_[index_of(nest_.program.empty() ? Use::kStore : Use::kSums)]};
    fetch(Phase::kBeforeProduct, number, tiles_done);
    code_.loop(0, steps, [&](const Expr& step) {
      locate(summed, step);
      fetch(Phase::kAtEachStep, number, tiles_done);
      add_product_step(emitter_, code_, nest_, tiling_, tile_, tiles,
                       {code_.let(1 - smaller(step, 1)), code_.let((step + 1) / steps)});
    });
  }

  void run_lane_program() {
    // A product has summed its k away by now.
    Axes dims = all_axes(nest_.rank());
    std::erase_if(dims, [&](int d) { return nest_.product && nest_.roles[d] == Role::kK; });
    emitter_.run(
        {nest_.program, dims, nest_.product ? nest_.product_rows : nest_.dims_with(Role::kK)},
        tile_, all_buffers());
  }

  void emit_tile(const Expr& number, const Expr& tiles_done) {
    locate(tiling_.order, number);
    std::vector<TileBuffer*> results;
    for (std::size_t i = 0; i < buffers_.size(); ++i) {
      if (is_read(kernel_.operands[i].use)) continue;
      if (emitter_.is_in_place(i)) buffers_[i] = emitter_.in_place(i, tile_);
      results.push_back(&buffers_[i]);
    }
    emitter_.turn(results);
    if (nest_.product) multiply(number, tiles_done);
    if (!nest_.program.empty()) {
      fetch(Phase::kAfterProduct, number, tiles_done);
      run_lane_program();
    }
    for (std::size_t i = 0; i < buffers_.size(); ++i) {
      if (kernel_.operands[i].use == Use::kStore && !emitter_.is_in_place(i))
        emitter_.move(i, buffers_[i], tile_, indices_of(kernel_.operands[i]));
    }
  }

  CommandStream& stream_;
  task::Builder& code_;
  const Kernel& kernel_;
  const kernel::Nest& nest_;
  const Tiling& tiling_;
  TileGrid grid_;
  TileEmitter emitter_;
  Tile tile_;
  std::vector<TileBuffer> buffers_;   // for each operand
  std::vector<Expr> sizes_, counts_;  // along each dimension: of positions, and of tiles
};

}  // namespace

void add_nest_task(const KernelSite& site, const KernelSchedule& schedule) {
  site.stream.code().begin_task(
      fmt::format("{}, tile {}{}", site.name, to_string(schedule.tiling.tile),
                  schedule.tiling.multiplies_in_lanes ? ", in lanes" : ""),
      site.layer);
  NestLoops(site, schedule).emit();
  site.stream.code().end_task();
}

}  // namespace tvp
