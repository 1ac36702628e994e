#include "compiler/tpu/tasks/attention_emitter.h"

#include <bit>

#include "compiler/ir/tensor/attention.h"
#include "compiler/tpu/tasks/tile_steps.h"
#include "compiler/tpu/tiling/attention_buffers.h"
#include "compiler/tpu/tiling/footprint.h"

namespace tvp {
namespace {

// Finite, so that a row with no key in a tile gets no NaN. Its first real score makes it fade to 0.
constexpr float kMaskedScore = -1e30F;

class AttentionEmitter {
 public:
  AttentionEmitter(CommandStream& stream, const Kernel& kernel, const KernelSchedule& schedule,
                   const std::vector<Array>& arrays, const ChipConfig& chip)
      : stream_(stream),
        code_(stream.code()),
        kernel_(kernel),
        node_(*kernel.attention),
        cores_(static_cast<std::int64_t>(chip.cores)),
        steps_(stream, kernel, arrays, chip, schedule.previous_user),
        specs_(attention_buffers(kernel)),
        outer_(outer_dim_of(kernel)),
        inner_(outer_ == kKeyDim ? kQueryDim : kKeyDim),
        halves_(halves_of(kernel, schedule.tiling.tile)),
        tile_{schedule.tiling.tile,
              std::vector<Expr>(kernel.rank()),
              {schedule.tiling.tile.begin(), schedule.tiling.tile.end()}} {
    for (std::size_t i = 0; i < specs_.size(); ++i) add_buffers(specs_[i], schedule.buffers[i]);
  }

  // The cores take the pieces in turn, since later queries have more keys.
  void emit() {
    const std::int64_t pieces =
        count_along(kBatchDim) * count_along(kHeadDim) * count_along(outer_);
    code_.loop(0, (pieces + cores_ - 1 - stream_.core()) / cores_, [&](const Expr& turn) {
      Expr number = code_.let(turn * cores_ + stream_.core());
      for (const AttentionDim dim : {outer_, kHeadDim, kBatchDim}) {
        const std::int64_t count = count_along(dim);
        place(dim, count == 1 ? 0 : number % count * tile_.full_size[dim], kernel_.space[dim]);
        number = number / count;
      }
      emit_piece();
    });
  }

 private:
  using Lane = LaneProgram::Lane;
  using enum VectorOp;

  std::int64_t count_along(AttentionDim dim) const {
    return ceil_div(kernel_.space[dim], tile_.full_size[dim]);
  }

  std::int64_t past() const { return kernel_.space[kKeyDim] - kernel_.space[kQueryDim]; }

  void place(AttentionDim dim, const Expr& start, const Expr& end) {
    tile_.start[dim] = code_.let(start);
    tile_.extent[dim] = code_.let(smaller(end - tile_.start[dim], tile_.full_size[dim]));
  }

  Tile half_tile() const {
    Tile tile = tile_;
    const std::int64_t size = tile.full_size[outer_] = ceil_div(tile_.full_size[outer_], halves_);
    tile.start[outer_] = tile_.start[outer_] + half_ * size;
    tile.extent[outer_] =
        half_ == 0 ? smaller(tile_.extent[outer_], size) : larger(tile_.extent[outer_] - size, 0);
    if (outer_ == kQueryDim && half_ + 1 < halves_) {  // the earlier queries see fewer keys
      const Expr seen = tile.start[kQueryDim] + (size + past()) - tile.start[kKeyDim];
      tile.extent[kKeyDim] = smaller(larger(seen, 1), tile.extent[kKeyDim]);
    }
    return tile;
  }

  void add_buffers(const AttentionBuffer& spec, const TileBuffers& room) {
    std::vector<bool> dims;
    Shape size = half_tile().full_size;
    for (int d = 0; d < kernel_.rank(); ++d) dims.push_back(spec.has(d));
    for (int d = 0; d < kernel_.rank(); ++d) size[d] = spec.has(d) ? size[d] : 1;
    Shape strides = View::dense(size).strides;
    for (std::int64_t& stride : strides) stride *= size_of(spec.type);
    if (spec.operand != nullptr) strides = Footprint(kernel_, *spec.operand).dim_strides(size);
    std::vector<Queues> users;
    for (const char user : spec.users)
      users.push_back(user == 'l'   ? stream_.loads()
                      : user == 's' ? stream_.stores()
                      : user == 'm' ? stream_.mxus()
                                    : CommandStream::vpu());
    const std::int64_t copies = spec.operand != nullptr ? 2 : 1;
    for (std::int64_t copy = 0; copy < room.count; copy += copies)
      buffers_[spec.name].push_back(
          steps_.add_buffer(dims, {room.offset + copy * room.bytes, strides, spec.type}, users,
                            (copies - 1) * room.bytes));
  }

  // That of the half in hand.
  TileBuffer& buffer(std::string_view name) {
    std::vector<TileBuffer>& copies = buffers_.at(name);
    return copies[half_ % copies.size()];
  }

  void for_each_half(const std::function<void()>& body) {
    for (half_ = 0; half_ < halves_; ++half_) body();
    half_ = 0;
  }

  // `flag` is 0 or 1.
  void either_way(const Expr& flag, const std::function<void(bool)>& body) {
    code_.when_zero(flag, [&] { body(false); });
    code_.when_zero(1 - flag, [&] { body(true); });
  }

  void multiply(std::string_view a, std::string_view b, std::string_view c) {
    steps_.multiply(buffer(a), buffer(b), buffer(c), half_tile());
  }

  void move_operands(Use use, bool of_outer) {
    for (const AttentionBuffer& spec : specs_) {
      if (spec.operand == nullptr || spec.operand->use != use || spec.has(outer_) != of_outer)
        continue;
      const auto move = [&] {
        steps_.move(*spec.operand, buffer(spec.name), of_outer ? half_tile() : tile_);
      };
      of_outer ? for_each_half(move) : move();
    }
  }

  // The stretch of the inner dimension that the mask leaves to this piece.
  std::pair<Expr, Expr> visible() const {
    const std::int64_t past = this->past(), window = node_.window;
    const Expr first = tile_.start[outer_], end = first + tile_.extent[outer_];
    if (outer_ == kQueryDim)
      return {window == 0 ? 0 : larger(first + (past - window + 1), 0), end + past};
    return {larger(first - past, 0),
            window == 0 ? kernel_.space[kQueryDim]
                        : smaller(end + (window - 1 - past), kernel_.space[kQueryDim])};
  }

  Expr meets_mask() const {
    if (!is_masked(node_) || node_.window > 0) return is_masked(node_) ? 1 : 0;
    return smaller(
        larger(tile_.start[kKeyDim] + tile_.extent[kKeyDim] - tile_.start[kQueryDim] - (past() + 1),
               0),
        1);
  }

  void emit_piece() {
    move_operands(Use::kLoad, true);
    for (const AttentionBuffer& spec : specs_) {
      if (spec.users == "vs") for_each_half([&] { steps_.turn(buffer(spec.name)); });
    }
    const std::int64_t size = tile_.full_size[inner_];
    const Expr begin = code_.let(visible().first), end = code_.let(visible().second);
    const Expr count = count_along(inner_) == 1 ? 1 : code_.let((end - begin + (size - 1)) / size);
    code_.loop(0, count, [&](const Expr& step) {
      place(inner_, begin + step * size, end);
      is_first_ = code_.let(1 - smaller(step, 1));
      is_last_ = code_.let((step + 1) / count);
      is_masked_ = code_.let(meets_mask());
      move_operands(Use::kLoad, false);
      node_.part == AttentionPart::kResult ? step_forward() : step_backward();
    });
    move_operands(Use::kStore, true);
  }

  Lane load_scores(LaneProgram& program, bool masks) {
    const Lane scores = program.load(buffer("scores"));
    if (!masks) return scores;
    const Lane query = program.load(buffer("query_positions")),
               key = program.load(buffer("key_positions"));
    Lane is_seen = program.map(kLessEqual, {key, query});
    if (node_.window > 0) {
      const Lane forgotten =
          program.map(kSub, {query, program.constant(ElementType::kI32, node_.window)});
      is_seen = program.map(kAnd, {is_seen, program.map(kLess, {forgotten, key})});
    }
    return program.map(
        kSelect, {is_seen, scores,
                  program.constant(ElementType::kF32, std::bit_cast<std::uint32_t>(kMaskedScore))});
  }

  void weigh(bool masks, bool is_first) {
    LaneProgram program(kKeyDim);
    const Lane scores = load_scores(program, masks);
    Lane largest = program.reduce(kMax, scores);
    if (!is_first) {
      const Lane before = program.load(buffer("largest"));
      largest = program.map(kMax, {largest, before});
      program.store(buffer("fading"), program.map(kExp, {program.map(kSub, {before, largest})}));
    }
    const Lane weights = program.map(kExp, {program.map(kSub, {scores, largest})});
    program.store(buffer("weights"), weights);
    program.store(buffer("largest"), largest);
    program.store(buffer("row_sums"), program.reduce(kAdd, weights));
    steps_.run(program, half_tile());
  }

  void blend(bool is_first, bool is_last) {
    LaneProgram program(kSizeDim);
    Lane total = program.load(buffer("part")), divisors = program.load(buffer("row_sums"));
    if (!is_first) {
      const Lane fading = program.load(buffer("fading"));
      total =
          program.map(kAdd, {total, program.map(kMul, {program.load(buffer("total")), fading})});
      divisors = program.map(
          kAdd, {divisors, program.map(kMul, {program.load(buffer("divisors")), fading})});
    }
    program.store(buffer(is_last ? "result" : "total"),
                  is_last ? program.map(kDiv, {total, divisors}) : total);
    if (!is_last) program.store(buffer("divisors"), divisors);
    if (is_last && buffers_.contains("second_result"))
      program.store(buffer("second_result"), program.map(kAdd, {program.map(kLog, {divisors}),
                                                                program.load(buffer("largest"))}));
    steps_.run(program, half_tile());
  }

  void at_each_end(const std::function<void(bool is_first, bool is_last)>& body) {
    either_way(is_first_, [&](bool is_first) {
      either_way(is_last_, [&](bool is_last) { body(is_first, is_last); });
    });
  }

  void step_forward() {
    for_each_half([&] { multiply("q", "k", "scores"); });
    for_each_half([&] {
      either_way(is_masked_, [&](bool masks) {
        either_way(is_first_, [&](bool is_first) { weigh(masks, is_first); });
      });
    });
    for_each_half([&] { multiply("weights", "v", "part"); });
    for_each_half([&] { at_each_end(std::bind_front(&AttentionEmitter::blend, this)); });
  }

  // The weights come from the scores again, with the log-sums of the forward pass.
  void weigh_backward(bool masks) {
    LaneProgram program(kKeyDim);
    const Lane weights = program.map(
        kExp, {program.map(kSub, {load_scores(program, masks), program.load(buffer("log_sums"))})});
    const Lane centred = program.map(
        kSub, {program.load(buffer("d_weights")), program.load(buffer("row_products"))});
    program.store(buffer("d_scores"), program.map(kMul, {weights, centred}));
    if (outer_ == kKeyDim) program.store(buffer("weights"), weights);
    steps_.run(program, half_tile());
  }

  void accumulate(bool is_first, bool is_last) {
    LaneProgram program(kSizeDim);
    for (const std::string prefix : {"", "second_"}) {
      if (!buffers_.contains(prefix + "part")) continue;
      Lane total = program.load(buffer(prefix + "part"));
      if (!is_first) total = program.map(kAdd, {total, program.load(buffer(prefix + "total"))});
      program.store(buffer(prefix + (is_last ? "result" : "total")), total);
    }
    steps_.run(program, half_tile());
  }

  void step_backward() {
    for_each_half([&] {
      multiply("q", "k", "scores");
      multiply("d_result", "v", "d_weights");
    });
    for_each_half(
        [&] { either_way(is_masked_, std::bind_front(&AttentionEmitter::weigh_backward, this)); });
    for_each_half([&] {
      multiply("d_scores", outer_ == kKeyDim ? "q" : "k", "part");
      if (outer_ == kKeyDim) multiply("weights", "d_result", "second_part");
    });
    for_each_half([&] { at_each_end(std::bind_front(&AttentionEmitter::accumulate, this)); });
  }

  CommandStream& stream_;
  ScalarCode& code_;
  const Kernel& kernel_;
  const Node& node_;
  std::int64_t cores_;
  TileSteps steps_;
  std::vector<AttentionBuffer> specs_;
  AttentionDim outer_, inner_;
  std::int64_t halves_, half_ = 0;
  Tile tile_;
  std::map<std::string_view, std::vector<TileBuffer>> buffers_;
  Expr is_first_, is_last_, is_masked_;
};

}  // namespace

void emit_attention(CommandStream& stream, const Kernel& kernel, const KernelSchedule& schedule,
                    const std::vector<Array>& arrays, const ChipConfig& chip) {
  stream.code().scope([&] { AttentionEmitter(stream, kernel, schedule, arrays, chip).emit(); });
  // A tile off the mask's edge loads positions that nothing waits for.
  stream.end_kernel([&](Draft& fence) { stream.wait_for_all(fence, stream.loads()); });
}

}  // namespace tvp
