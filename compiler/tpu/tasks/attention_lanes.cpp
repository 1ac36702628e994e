#include "compiler/tpu/tasks/attention_lanes.h"

#include <bit>
#include <limits>

namespace tvp {
namespace {

// Finite, so that a row with no key in a tile gets no NaN. Its first real score makes it fade to 0.
constexpr float kMaskedScore = -1e30F;

// A value has one element a row, unless an operand has more.
class AttentionLaneWriter {
 public:
  AttentionLaneWriter(const Kernel& kernel, AttentionDim row_dim)
      : attention(*kernel.as<kernel::Attention>()),
        buffers_(attention_buffers(kernel)),
        lanes_{row_dim} {}

  bool has(const std::string& name) const {
    return std::ranges::count(buffers_, name, &AttentionBuffer::name) > 0;
  }

  Lane load(const std::string& name) { return access(LaneStep::kLoad, name, 0); }
  void store(const std::string& name, Lane value) { access(LaneStep::kStore, name, value); }

  Lane constant(ElementType type, std::int64_t bits) {
    return add({.step = LaneStep::kConstant, .type = type, .per_row = true, .bits = bits});
  }

  Lane constant(float value) {
    return constant(ElementType::kF32, std::bit_cast<std::uint32_t>(value));
  }

  Lane map(VectorOp op, const std::vector<Lane>& inputs) {
    return map(op, is_comparison(op) ? ElementType::kBool : type_of(inputs.back()), inputs);
  }

  Lane map(VectorOp op, ElementType type, const std::vector<Lane>& inputs) {
    const auto is_per_row = [&](Lane input) { return lanes_.program[input].per_row; };
    LaneInstruction instruction = {
        LaneStep::kMap, type, std::ranges::all_of(inputs, is_per_row), {}, op};
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      const Lane input = inputs[i];
      instruction.inputs.at(i) = !instruction.per_row && is_per_row(input)
                                     ? add({LaneStep::kBroadcast, type_of(input), false, {input}})
                                     : input;
    }
    return add(instruction);
  }

  Lane reduce(VectorOp op, Lane input) {
    return add({LaneStep::kReduce, type_of(input), true, {input}, op});
  }

  Lane changed_scores() {
    std::vector<Lane> values;
    for (const LaneInstruction& step : attention.change->program) {
      std::vector<Lane> inputs;
      for (int i = 0; i < step.input_count(); ++i) inputs.push_back(values[step.inputs.at(i)]);
      values.push_back(step.step == LaneStep::kMap        ? map(step.op, step.type, inputs)
                       : step.step == LaneStep::kConstant ? constant(step.type, step.bits.number())
                       : step.operand == 0                ? load("scores")
                                                          : load(change_operand(step.operand)));
    }
    return values.back();
  }

  Lane scores(bool masks) {
    using enum VectorOp;
    const Lane all = load("scores");
    if (!masks) return all;
    const Lane query = load("query_positions"), key = load("key_positions");
    Lane is_seen = map(kLessEqual, {key, query});
    if (attention.window > 0) {
      const Lane forgotten = map(kSub, {query, constant(ElementType::kI32, attention.window)});
      is_seen = map(kAnd, {is_seen, map(kLess, {forgotten, key})});
    }
    return map(kSelect, {is_seen, all, constant(kMaskedScore)});
  }

  AttentionLanes finish() { return std::move(lanes_); }

  const kernel::Attention& attention;

 private:
  Lane add(const LaneInstruction& instruction) { return append(lanes_.program, instruction); }

  ElementType type_of(Lane value) const {
    const ElementType type = lanes_.program[value].type;
    return is_float(type) ? ElementType::kF32 : type;
  }

  Lane access(LaneStep step, const std::string& name, Lane value) {
    const AttentionBuffer& buffer = *std::ranges::find(buffers_, name, &AttentionBuffer::name);
    lanes_.operands.push_back(name);
    return add({.step = step,
                .type = buffer.type,
                .per_row = step == LaneStep::kLoad ? !buffer.has(lanes_.row_dim)
                                                   : lanes_.program[value].per_row,
                .inputs = {value},
                .operand = static_cast<int>(lanes_.operands.size()) - 1});
  }

  std::vector<AttentionBuffer> buffers_;
  AttentionLanes lanes_;
};

}  // namespace

bool changes_scores_apart(const Kernel& kernel) {
  constexpr std::size_t kMostTogether = 6;  // q, k, v, the result and two more
  return kernel.as<kernel::Attention>()->change && kernel.operands.size() > kMostTogether;
}

AttentionLanes change_scores(const Kernel& kernel) {
  AttentionLaneWriter lanes(kernel, kKeyDim);
  lanes.store("scores", lanes.changed_scores());
  return lanes.finish();
}

AttentionLanes weigh_scores(const Kernel& kernel, bool masks, bool is_first) {
  using enum VectorOp;
  AttentionLaneWriter lanes(kernel, kKeyDim);
  const bool changes = lanes.attention.change && !changes_scores_apart(kernel);
  const Lane scores = changes ? lanes.changed_scores() : lanes.scores(masks);
  Lane largest = lanes.reduce(kMax, scores);
  // A program's own mask may be infinite, and hide all the keys so far.
  if (lanes.attention.change)
    largest = lanes.map(kMax, {largest, lanes.constant(std::numeric_limits<float>::lowest())});
  if (!is_first) {
    const Lane before = lanes.load("largest");
    largest = lanes.map(kMax, {largest, before});
    lanes.store("fading", lanes.map(kExp, {lanes.map(kSub, {before, largest})}));
  }
  const Lane weights = lanes.map(kExp, {lanes.map(kSub, {scores, largest})});
  lanes.store("weights", weights);
  lanes.store("largest", largest);
  lanes.store("row_sums", lanes.reduce(kAdd, weights));
  return lanes.finish();
}

AttentionLanes blend_values(const Kernel& kernel, bool is_first, bool is_last) {
  using enum VectorOp;
  const std::shared_ptr<const ScoreChange>& change = kernel.as<kernel::Attention>()->change;
  AttentionLaneWriter lanes(kernel, change ? kValueDim : kSizeDim);
  Lane total = lanes.load("part"), divisors = lanes.load("row_sums");
  if (!is_first) {
    const Lane fading = lanes.load("fading");
    total = lanes.map(kAdd, {total, lanes.map(kMul, {lanes.load("total"), fading})});
    divisors = lanes.map(kAdd, {divisors, lanes.map(kMul, {lanes.load("divisors"), fading})});
  }
  if (is_last && change && change->gives_zeros)
    divisors = lanes.map(kMax, {divisors, lanes.constant(1)});
  lanes.store(is_last ? "result" : "total", is_last ? lanes.map(kDiv, {total, divisors}) : total);
  if (!is_last) lanes.store("divisors", divisors);
  if (is_last && lanes.has("second_result"))
    lanes.store("second_result",
                lanes.map(kAdd, {lanes.map(kLog, {divisors}), lanes.load("largest")}));
  return lanes.finish();
}

AttentionLanes weigh_backward(const Kernel& kernel, bool masks) {
  using enum VectorOp;
  AttentionLaneWriter lanes(kernel, kKeyDim);
  const Lane weights =
      lanes.map(kExp, {lanes.map(kSub, {lanes.scores(masks), lanes.load("log_sums")})});
  const Lane centred = lanes.map(kSub, {lanes.load("d_weights"), lanes.load("row_products")});
  lanes.store("d_scores", lanes.map(kMul, {weights, centred}));
  if (lanes.has("weights")) lanes.store("weights", weights);
  return lanes.finish();
}

AttentionLanes add_gradients(const Kernel& kernel, bool is_first, bool is_last) {
  AttentionLaneWriter lanes(kernel, kSizeDim);
  for (const std::string prefix : {"", "second_"}) {
    if (!lanes.has(prefix + "part")) continue;
    Lane total = lanes.load(prefix + "part");
    if (!is_first) total = lanes.map(VectorOp::kAdd, {total, lanes.load(prefix + "total")});
    lanes.store(prefix + (is_last ? "result" : "total"), total);
  }
  return lanes.finish();
}

}  // namespace tvp
