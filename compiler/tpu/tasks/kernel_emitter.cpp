#include "compiler/tpu/tasks/kernel_emitter.h"

#include <ranges>

#include "compiler/tpu/tasks/tile_commands.h"
#include "models/isa/address_map.h"

namespace tvp {
namespace {

using isa::CommandKind;
using isa::Role;

// Commands are pushed in the order of a plain loop: load, multiply, finish, store. Each waits
// only for commands pushed before it, so nothing can deadlock, and the overlap comes from the
// core running ahead of its queues.
class Emitter {
 public:
  Emitter(CommandStream& stream, const Kernel& kernel, const KernelSchedule& schedule,
          const std::vector<Array>& arrays, const ChipConfig& chip)
      : stream_(stream),
        code_(stream.code()),
        kernel_(kernel),
        schedule_(schedule),
        arrays_(arrays),
        grid_(kernel, schedule.tiling, static_cast<std::int64_t>(chip.cores)),
        tile_{schedule.tiling.tile,
              std::vector<Expr>(kernel.rank()),
              {schedule.tiling.tile.begin(), schedule.tiling.tile.end()}} {}

  void emit() {
    for (std::size_t i = 0; i < kernel_.operands.size(); ++i) add_operand(i);
    if (grid_.tiles == 1) {
      return code_.when_zero(stream_.core(), [&] { emit_tile(0, 0); });
    }
    const Expr first = code_.let(stream_.core() * grid_.tiles_per_core);
    code_.loop(first, smaller(first + grid_.tiles_per_core, grid_.tiles),
               [&](const Expr& number) { emit_tile(number, number - first); });
  }

 private:
  // The buffer that an operand is about to take was last used by commands up to `reusable_after`.
  struct Rotation {
    Expr reusable_after = 0;
    Expr next = 0;  // the count at the latest turn
  };

  void add_operand(std::size_t i) {
    const KernelOperand& operand = kernel_.operands[i];
    const TileBuffers& buffers = schedule_.buffers[i];
    VmemTile& place =
        places_.emplace_back(VmemTile{buffers.offset, operand.view.strides, operand.type});
    rotations_.emplace_back();
    if (buffers.count == 0) {
      for (std::int64_t& stride : place.strides) stride *= size_of(operand.type);
      return;
    }
    place.strides = Footprint(kernel_, operand).dim_strides(tile_.full_size);
    if (buffers.count == 2) {
      place.offset = code_.variable(buffers.offset + buffers.bytes);
      rotations_.back() = {code_.variable(0), code_.variable(0)};
    }
  }

  // The queues whose commands read the operand's buffer.
  Queues readers_of(const KernelOperand& operand) const {
    if (feeds_mxu(operand.use)) return stream_.mxus();
    if (operand.use == Use::kIndices) return queue_of(*kernel_.find(Use::kGathered));
    return operand.use == Use::kStore ? stream_.stores() : CommandStream::vpu();
  }

  Queues queue_of(const KernelOperand& operand) const {
    const bool is_early = arrays_[operand.array].first_writer < 0 && operand.use != Use::kGathered;
    return is_early ? stream_.prefetches() : stream_.loads();
  }

  // Moves the operand to its other buffer. Every reader of the one it leaves has been pushed.
  void turn(std::size_t i) {
    const TileBuffers& buffers = schedule_.buffers[i];
    if (buffers.count < 2) return;
    code_.assign(places_[i].offset, 2 * buffers.offset + buffers.bytes - places_[i].offset);
    code_.assign(rotations_[i].reusable_after, rotations_[i].next);
    code_.assign(rotations_[i].next, stream_.issued(readers_of(kernel_.operands[i])));
  }

  void wait_for_buffer(Draft& draft, std::size_t i) const {
    draft.wait(readers_of(kernel_.operands[i]), rotations_[i].reusable_after);
  }

  // Sets the tile's place along `dims` from its number among their tiles.
  void locate(const Axes& dims, Expr number) {
    for (const int d : std::views::reverse(dims)) {
      if (grid_.counts[d] == 1) continue;
      const std::int64_t size = tile_.full_size[d];
      tile_.start[d] = code_.let(number % grid_.counts[d] * size);
      number = number / grid_.counts[d];
      if (kernel_.space[d] % size != 0)
        tile_.extent[d] = code_.let(smaller(kernel_.space[d] - tile_.start[d], size));
    }
  }

  void push_dma(Queues queue, std::size_t i, const std::function<void(Draft&)>& add_waits) {
    const KernelOperand& operand = kernel_.operands[i];
    const bool is_live = kernel_.is_live || operand.use == Use::kIndices;
    const KernelOperand* indices = kernel_.find(Use::kIndices);
    stream_.push(
        queue, {CommandKind::kDma, sizeof(isa::DmaCommand), is_live}, [&](int, Draft& draft) {
          add_waits(draft);
          describe_dma(draft, kernel_, operand, arrays_[operand.array], tile_, places_[i].offset,
                       indices == nullptr ? nullptr : &places_[index_of(*indices)]);
        });
  }

  std::size_t index_of(const KernelOperand& operand) const {
    return &operand - kernel_.operands.data();
  }

  // Brings in the operands of the MXU, or of the VPU, that differ from the previous step's.
  void fetch(bool for_mxu, const Expr& number, const Expr& tiles_done) {
    for (const KernelOperand& operand : kernel_.operands) {
      const std::size_t i = index_of(operand);
      if (!is_fetched(operand.use) || feeds_mxu(operand.use) != for_mxu) continue;
      if (schedule_.buffers[i].count == 0) {
        point_in_place(i);
        continue;
      }
      const std::int64_t period =
          grid_.changes_with_k(operand.use) ? 1 : grid_.period(Footprint(kernel_, operand));
      code_.when_zero(period == 1 ? 0 : smaller(number % period, tiles_done), [&] {
        turn(i);
        push_dma(queue_of(operand), i, [&](Draft& draft) {
          stream_.wait_for_kernel(
              draft, std::max(arrays_[operand.array].last_writer, schedule_.previous_user));
          stream_.wait_for_sparse(draft, arrays_[operand.array].sparse_count);
          wait_for_buffer(draft, i);
          if (operand.use == Use::kGathered)
            stream_.wait_for_all(draft, queue_of(*kernel_.find(Use::kIndices)));
        });
      });
    }
  }

  void point_in_place(std::size_t i) {
    const KernelOperand& operand = kernel_.operands[i];
    places_[i].offset = code_.let(address_of(operand, arrays_[operand.array], tile_) - isa::kVmem);
  }

  // Kernels compute strictly in turn, which also frees the arrays and buffers that they write.
  void wait_for_operands(Draft& draft, bool for_mxu) const {
    stream_.wait_for_kernel(draft, stream_.kernel() - 1);
    std::map<int, Queues> sources;
    int sparse_count = 0;
    for (const KernelOperand& operand : kernel_.operands) {
      if (!is_fetched(operand.use) || feeds_mxu(operand.use) != for_mxu) continue;
      if (schedule_.buffers[index_of(operand)].count > 0) {
        sources.emplace(queue_of(operand).first, queue_of(operand));
      } else {
        sparse_count = std::max(sparse_count, arrays_[operand.array].sparse_count);
      }
    }
    stream_.wait_for_sparse(draft, sparse_count);
    for (const auto& [first, queue] : sources) stream_.wait_for_all(draft, queue);
  }

  void multiply(const Expr& number, const Expr& tiles_done) {
    const std::size_t c =
        index_of(*kernel_.find(kernel_.program.empty() ? Use::kStore : Use::kSums));
    code_.loop(0, grid_.k_steps, [&](const Expr& step) {
      locate(kernel_.dims_with(Role::kK), step);
      fetch(true, number, tiles_done);
      const Expr is_first = code_.let(1 - smaller(step, 1));
      const Expr is_last = code_.let((step + 1) / grid_.k_steps);
      stream_.push(stream_.mxus(),
                   {CommandKind::kMatrix, sizeof(isa::MatrixCommand), kernel_.is_live},
                   [&](int mxu, Draft& draft) {
                     wait_for_operands(draft, true);
                     wait_for_buffer(draft, c);
                     describe_product(draft, kernel_, tile_, schedule_.tiling.mxu_parts, mxu,
                                      {places_[index_of(*kernel_.find(Use::kLeft))],
                                       places_[index_of(*kernel_.find(Use::kRight))], places_[c]});
                     draft.set(draft.as<isa::MatrixCommand>().first, is_first);
                     draft.set(draft.as<isa::MatrixCommand>().last, is_last);
                   });
    });
  }

  void emit_tile(const Expr& number, const Expr& tiles_done) {
    locate(schedule_.tiling.order, number);
    std::vector<std::size_t> stores;
    for (const KernelOperand& operand : kernel_.operands) {
      const std::size_t i = index_of(operand);
      if (is_fetched(operand.use)) continue;
      schedule_.buffers[i].count == 0 ? point_in_place(i) : turn(i);
      if (operand.use == Use::kStore && schedule_.buffers[i].count > 0) stores.push_back(i);
    }

    if (kernel_.product) multiply(number, tiles_done);
    if (!kernel_.program.empty()) {
      fetch(false, number, tiles_done);
      stream_.push(CommandStream::vpu(),
                   {CommandKind::kVector, isa::vector_command_bytes(kernel_.program.size()),
                    kernel_.is_live},
                   [&](int, Draft& draft) {
                     wait_for_operands(draft, false);
                     if (kernel_.product) stream_.wait_for_all(draft, stream_.mxus());
                     if (!stores.empty())
                       wait_for_buffer(draft, stores[0]);  // they all turn together
                     describe_program(draft, kernel_, tile_, places_);
                   });
    }
    const Queues producer = kernel_.program.empty() ? stream_.mxus() : CommandStream::vpu();
    for (const std::size_t i : stores) {
      push_dma(stream_.stores(), i, [&](Draft& draft) { stream_.wait_for_all(draft, producer); });
    }
  }

  CommandStream& stream_;
  ScalarCode& code_;
  const Kernel& kernel_;
  const KernelSchedule& schedule_;
  const std::vector<Array>& arrays_;
  TileGrid grid_;
  Tile tile_;
  // For each operand.
  std::vector<VmemTile> places_;
  std::vector<Rotation> rotations_;
};

}  // namespace

void emit_kernel(CommandStream& stream, const Kernel& kernel, const KernelSchedule& schedule,
                 const std::vector<Array>& arrays, const ChipConfig& chip) {
  stream.code().scope([&] { Emitter(stream, kernel, schedule, arrays, chip).emit(); });
  stream.end_kernel();
}

}  // namespace tvp
