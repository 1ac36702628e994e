// Runs the change on ranges of values, once for each query.
#include "compiler/passes/attention/causal_mask.h"

#include <cmath>
#include <limits>

#include "compiler/ir/tensor/attention.h"
#include "compiler/ir/tensor/evaluate.h"

namespace tvp {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
// A finite mask, such as -1e9, hides a key only from scores of a sane size.
constexpr double kLargestScore = 1e6, kHiddenBelow = -1e8, kSeenAbove = -1e7;

struct Range {
  double low = kInfinity, high = -kInfinity;

  Range with(const Range& other) const {
    return {std::min(low, other.low), std::max(high, other.high)};
  }
};
constexpr Range kAnything = {-kInfinity, kInfinity};
constexpr Range kAnyNumber = {-std::numeric_limits<float>::max(),
                              std::numeric_limits<float>::max()};

Range range_of(std::initializer_list<double> ends) {
  if (std::ranges::any_of(ends, [](double end) { return std::isnan(end); })) return kAnything;
  return {std::min(ends), std::max(ends)};
}

Range truth(bool is_always, bool is_never) { return {is_always ? 1.0 : 0.0, is_never ? 0.0 : 1.0}; }

Range mapped(const LaneInstruction& map, ElementType from, Range a, Range b, Range c) {
  using enum VectorOp;
  const bool is_logic = map.type == ElementType::kBool;
  switch (map.op) {
    case kCast:
      if (is_logic) return truth(a.low > 0 || a.high < 0, a.low == 0 && a.high == 0);
      return is_float(map.type) || !is_float(from) ? a : kAnything;
    case kSelect: return a.low > 0 ? b : a.high == 0 ? c : b.with(c);
    case kAdd: return range_of({a.low + b.low, a.high + b.high});
    case kSub: return range_of({a.low - b.high, a.high - b.low});
    case kMul: return range_of({a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high});
    case kDiv:
      if (!is_float(map.type) || (b.low <= 0 && b.high >= 0)) return kAnything;
      return range_of({a.low / b.low, a.low / b.high, a.high / b.low, a.high / b.high});
    case kMin: return {std::min(a.low, b.low), std::min(a.high, b.high)};
    case kMax: return {std::max(a.low, b.low), std::max(a.high, b.high)};
    case kTanh: return {-1, 1};
    case kLess: return truth(a.high < b.low, a.low >= b.high);
    case kLessEqual: return truth(a.high <= b.low, a.low > b.high);
    case kEqual: return truth(a.low == b.high && a.high == b.low, a.high < b.low || b.high < a.low);
    case kAnd: return is_logic ? Range{a.low * b.low, a.high * b.high} : kAnything;
    case kOr: return is_logic ? Range{std::max(a.low, b.low), std::max(a.high, b.high)} : kAnything;
    case kXor:
      if (!is_logic) return kAnything;
      return truth(a.low > b.high || b.low > a.high, a.low == b.high && a.high == b.low);
    default: return kAnything;
  }
}

// Integers wrap, and so may then be anything.
Range within_type(Range range, ElementType type) {
  if (is_float(type)) return range;
  const Range all = {static_cast<double>(lowest_integer(type)),
                     static_cast<double>(std::max<std::int64_t>(highest_integer(type), 1))};
  return range.low < all.low || range.high > all.high ? all : range;
}

double number_of(const LaneInstruction& constant) {
  const std::int64_t bits = constant.bits.number();
  return is_float(constant.type) ? load_unaligned<float>(&bits) : static_cast<double>(bits);
}

// What an operand holds for each query: at its own key, and at all later ones.
struct OperandRanges {
  std::vector<Range> own, later;
  bool is_known;
};

std::optional<Tensor> contents_if_constant(const Value& value) {
  // A constant that is read at a loop's counter, or at the chip's number, is not the same each
  // time.
  const auto is_moving = [](const Value& input) { return input.view.is_run_time(); };
  const auto can_change = [&](const Node* node) {
    return !node->is<op::Constant, op::Map, op::Reduce, op::Scan, op::Gather, op::Concat>() ||
           std::ranges::any_of(node->inputs, is_moving);
  };
  if (is_moving(value) || std::ranges::any_of(upstream_of({value.node}), can_change))
    return std::nullopt;
  return evaluate_on_trial({value.node, value.view.compact()});
}

OperandRanges ranges_of(const Value& operand, std::int64_t queries, std::int64_t keys) {
  const std::optional<Tensor> contents = contents_if_constant(operand);
  const std::vector<Range> start(queries, contents ? Range() : kAnyNumber);
  OperandRanges ranges = {start, start, contents.has_value()};
  if (!contents) return ranges;
  const std::vector<double> numbers = contents->reals();
  const std::int64_t rows = contents->shape[kQueryDim], columns = contents->shape[kKeyDim];
  std::vector<Range> from_key(columns + 1);
  for (std::int64_t row = 0; row < std::ssize(numbers) / columns; ++row) {
    const auto at = [&](std::int64_t key) { return range_of({numbers[row * columns + key]}); };
    for (std::int64_t key = columns - 1; key >= 0; --key)
      from_key[key] = from_key[key + 1].with(at(key));
    const std::int64_t first = row % rows, end = rows == 1 ? queries : first + 1;
    for (std::int64_t query = first; query < end; ++query) {
      const std::int64_t own = query + keys - queries;
      ranges.own[query] = ranges.own[query].with(at(columns == 1 ? 0 : own));
      ranges.later[query] = ranges.later[query].with(from_key[columns == 1 ? 0 : own + 1]);
    }
  }
  return ranges;
}

Range range_of_logits(const LaneProgram& program, const std::function<Range(int)>& operand) {
  std::vector<Range> values;
  for (const LaneInstruction& step : program) {
    const auto input = [&](int i) {
      return i < step.input_count() ? values[step.inputs[i]] : Range();
    };
    Range range = {-kLargestScore, kLargestScore};
    if (step.step == LaneStep::kConstant) range = range_of({number_of(step)});
    if (step.step == LaneStep::kLoad && step.operand > 0) range = operand(step.operand - 1);
    if (step.step == LaneStep::kMap)
      range = mapped(step, program[step.inputs[0]].type, input(0), input(1), input(2));
    values.push_back(within_type(range, step.type));
  }
  return values.back();
}

}  // namespace

bool masks_later_keys(const ScoreChange& change, const std::vector<Value>& operands,
                      const Shape& space) {
  const std::int64_t queries = space[kQueryDim], keys = space[kKeyDim];
  if (queries < 2 || queries > keys || operands.empty()) return false;
  std::vector<OperandRanges> ranges;
  for (const Value& operand : operands) ranges.push_back(ranges_of(operand, queries, keys));
  const bool knows_all = std::ranges::all_of(ranges, &OperandRanges::is_known);
  for (std::int64_t query = 0; query + 1 < queries; ++query) {
    const Range later =
        range_of_logits(change.program, [&](int i) { return ranges[i].later[query]; });
    if (later.high == -kInfinity) continue;
    // If a finite mask hid a whole row, its later keys would count as much as the others.
    const Range own = range_of_logits(change.program, [&](int i) { return ranges[i].own[query]; });
    if (!knows_all || later.high > kHiddenBelow || own.low < kSeenAbove) return false;
  }
  return true;
}

}  // namespace tvp
