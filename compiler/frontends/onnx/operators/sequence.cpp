#include "compiler/frontends/onnx/operators.h"
#include "compiler/frontends/onnx/operators/shared.h"
#include "support/arithmetic.h"
#include "support/input_error.h"

namespace tvp::onnx {
namespace {

constexpr std::int64_t kLongestSequence = 1 << 16;

const std::vector<Value>& sequence_of(const Call& call) {
  require(call.binding(0).sequence.has_value(), "input 0 is a tensor, not a sequence");
  return call.binding(0).sequence.value();
}

void give_sequence(Call& call, const std::vector<Value>& items) {
  Binding binding;
  binding.sequence = items;
  call.bind(0, binding);
}

void split_to_sequence(Call& call) {
  const Value& x = call[0];
  const int axis = axis_in(call.integer("axis", 0), x.rank());
  Shape sizes = call.has(1) ? call.fixed_integers(1) : Shape{1};
  if (!call.has(1) || call[1].rank() == 0) {
    const std::int64_t count = ceil_div(x.size(axis), bounded(sizes[0], "a piece's size", 1));
    require(count <= kLongestSequence, "a sequence of {} is too long; the limit is {}", count,
            kLongestSequence);
    sizes = pieces_of(x.size(axis), sizes[0], count);
  }
  std::vector<Value> pieces = split_into(x, axis, sizes);
  if (!call.has(1) && !call.flag("keepdims", true)) {
    for (Value& piece : pieces) piece = regroup(piece, axis, 1, {});
  }
  give_sequence(call, pieces);
}

void sequence_at(Call& call) {
  const std::vector<Value>& items = sequence_of(call);
  const std::int64_t at = call.fixed_integer(1);
  require(at >= -std::ssize(items) && at < std::ssize(items),
          "position {} is out of range for a sequence of {}", at, items.size());
  call.give(items[at < 0 ? at + items.size() : at]);
}

void concat_from_sequence(Call& call) {
  std::vector<Value> pieces = sequence_of(call);
  require(!pieces.empty(), "the sequence is empty");
  const int rank = pieces[0].rank();
  const int axis = axis_in(call.integer("axis"), rank + (call.flag("new_axis") ? 1 : 0));
  for (Value& piece : pieces) {
    require(piece.rank() == rank, "the tensors differ in rank");
    if (call.flag("new_axis")) piece = unsqueeze(piece, axis);
  }
  call.give(concat(pieces, axis));
}

}  // namespace

std::vector<Operator> sequence_operators() {
  return {
      {"ConcatFromSequence", "axis new_axis", concat_from_sequence},
      {"SequenceAt", "", sequence_at},
      {"SequenceConstruct", "", [](Call& call) { give_sequence(call, call.all_inputs()); }},
      {"SplitToSequence", "axis keepdims", split_to_sequence},
  };
}

}  // namespace tvp::onnx
