#include <algorithm>
#include <limits>

#include "compiler/ir/tensor/evaluate.h"
#include "compiler/ir/tensor/ops.h"
#include "models/numerics/byte_floats.h"
#include "support/input_error.h"

namespace tvp {
namespace {

using enum ElementType;

// The operands' type if they have the same, and otherwise the one that arithmetic gives them both.
ElementType common_type(ElementType a, ElementType b) {
  require(arithmetic_type(a) == arithmetic_type(b),
          "operands of types {} and {} do not go together", name_of(a), name_of(b));
  return a == b ? a : arithmetic_type(a);
}

// Whether the operands' own type holds every result exactly.
bool keeps_type(VectorOp op, ElementType type) {
  using enum VectorOp;
  // Some byte floats lack a sign, a zero, or the integer above their largest value.
  if (is_byte_float(type)) return op == kCast || op == kSelect || op == kMin || op == kMax;
  constexpr std::array kExact = {kCast, kSelect, kRem,   kMin,  kMax,
                                 kNeg,  kAbs,    kFloor, kCeil, kRound};
  return std::ranges::count(kExact, op) > 0;
}

ElementType result_type(VectorOp op, ElementType operands) {
  require(is_defined(op, is_float(operands)), "{} is not defined for {}", info(op).name,
          name_of(operands));
  if (is_comparison(op)) return kBool;
  return keeps_type(op, operands) ? operands : arithmetic_type(operands);
}

// A result is laid out like the largest operand that is computed at run time, so that a
// channels-last convolution's layout carries through the operators after it.
Axes leading_order(const std::vector<Value>& operands) {
  return std::ranges::max_element(operands, {},
                                  [](const Value& operand) {
                                    return std::pair(!operand.node->is_static,
                                                     element_count(operand.view.compact().shape));
                                  })
      ->view.memory_order();
}

// Adds a node over the shape of its inputs, with its dimensions nested in `order`. Returns it in
// the original order.
Value add_in_order(Operation operation, ElementType type, std::vector<Value> inputs,
                   const Axes& order) {
  for (Value& input : inputs) input.view = input.view.permuted(order);
  Graph& graph = inputs[0].graph();
  const Shape space = inputs[0].shape();
  Node& added = graph.add({std::move(operation), type, space, std::move(inputs)});
  return {&added, added.layout().compact().permuted(inverse(order))};
}

Value add_map(VectorOp op, ElementType type, std::vector<Value> operands) {
  Graph& graph = operands[0].graph();
  Shape shape;
  for (const Value& operand : operands) shape = broadcast_shape(shape, operand.shape());
  if (element_count(shape) == 0) return full(graph, type, shape, 0);

  // Where no operand varies, compute once and repeat the result.
  Shape space(shape.size(), 1);
  for (Value& operand : operands) {
    operand = broadcast_to(operand, shape);
    space = broadcast_shape(space, operand.view.compact().shape);
  }
  for (Value& operand : operands) operand.view.shape = space;
  const Axes order = leading_order(operands);
  return broadcast_to(add_in_order(op::Map{op}, type, std::move(operands), order), shape);
}

// The MXU reads no integer below 8 bits, and of the byte floats only E4M3. bf16 holds them all.
Value widened_for_mxu(const Value& x) {
  if (!is_byte_float(x.type()) && !is_sub_byte_integer(x.type())) return x;
  const ElementType type = is_float(x.type()) ? kBf16 : kI8;
  // Windows overlap, so it is the array under them that is widened.
  return x.view.windows.empty() ? cast(x, type) : Value{cast(flat(*x.node), type).node, x.view};
}

Value add_reduction(VectorOp op, const Value& x, const Axes& axes, const Axes& order) {
  Shape shape = x.shape();
  for (const int axis : axes) shape[axis] = 1;
  if (x.elements() == 0) return broadcast_to(identity_of(op, x), shape);
  if (shape == x.shape()) return x.view.windows.empty() ? x : map(VectorOp::kCast, {x});
  std::vector<bool> along(x.rank());
  for (const int axis : axes) along[axis] = true;
  return add_in_order(op::Reduce{op, permuted(along, order)}, result_type(op, x.type()), {x},
                      order);
}

}  // namespace

Value map(VectorOp op, std::vector<Value> operands) {
  ElementType type = operands.back().type();
  for (std::size_t i = op == VectorOp::kSelect ? 1 : 0; i + 1 < operands.size(); ++i)
    type = common_type(operands[i].type(), type);
  return add_map(op, result_type(op, type), std::move(operands));
}

Value cast(const Value& x, ElementType type) {
  return x.type() == type ? x : add_map(VectorOp::kCast, type, {x});
}

Value bitcast(const Value& x, ElementType type) {
  require(bits_of(x.type()) == bits_of(type), "a bitcast from {} to {} changes the number of bits",
          name_of(x.type()), name_of(type));
  if (!is_float(x.type()) && !is_float(type)) return cast(x, type);  // which wraps
  return x.type() == type ? x : add_map(VectorOp::kBitcast, type, {x});
}

Value cast_for(const Value& operand, const Value& other) {
  const ElementType type = arithmetic_type(other.type());
  return arithmetic_type(operand.type()) == type ? operand : cast(operand, type);
}

Value select(const Value& condition, const Value& if_true, const Value& if_false) {
  require(condition.type() == kBool, "the condition is {}, not bool", name_of(condition.type()));
  return map(VectorOp::kSelect, {condition, if_true, if_false});
}

Value materialise(const Value& x) {
  if (x.elements() == 0) return full(x.graph(), x.type(), x.shape(), 0);
  return add_in_order(op::Map{}, x.type(), {x}, all_axes(x.rank()));
}

Value identity_of(VectorOp op, const Value& like) {
  if (op == VectorOp::kAdd || op == VectorOp::kOr || op == VectorOp::kXor)
    return scalar_like(like, 0);
  if (op == VectorOp::kMul) return scalar_like(like, 1);
  if (op == VectorOp::kAnd) return scalar_like(like, -1);
  const double infinity = std::numeric_limits<double>::infinity();
  // A float that has no infinity saturates.
  if (is_float(like.type()))
    return full(like.graph(), like.type(), {}, op == VectorOp::kMin ? infinity : -infinity);
  const std::int64_t bound =
      op == VectorOp::kMin ? highest_integer(like.type()) : lowest_integer(like.type());
  return like.graph().constant(make_tensor(std::vector{bound}, {}).converted(like.type()));
}

double largest_finite(ElementType float_type) {
  if (is_byte_float(float_type)) return ByteFloat::of(float_type).largest();
  switch (float_type) {
    case ElementType::kF16: return 65504;
    case ElementType::kBf16: return 0x1.FEp127;
    case ElementType::kF32: return std::numeric_limits<float>::max();
    default: return std::numeric_limits<double>::max();
  }
}

Value reduce(VectorOp op, const Value& x, const Axes& axes) {
  return add_reduction(op, x, axes, x.view.memory_order());
}

Value reduce_in_turn(VectorOp op, const Value& x, const Axes& axes) {
  Axes others = x.view.memory_order();
  for (const int axis : axes) std::erase(others, axis);
  return add_reduction(op, x, axes, joined(axes, others));
}

Value scan(VectorOp op, const Value& x, int axis) {
  if (x.elements() == 0 || x.size(axis) == 1) return x;
  const Axes order = x.view.memory_order();
  return add_in_order(op::Scan{op, inverse(order)[axis]}, result_type(op, x.type()), {x}, order);
}

Value contract(const Value& left, const Value& right, int summed, bool is_exact) {
  // The MXU takes E4M3 as its right operand in every mode, and as its left one in the fp8 mode.
  const Value a = left.type() == kF8 && right.type() == kF8 ? left : widened_for_mxu(left);
  const Value b = right.type() == kF8 ? right : widened_for_mxu(right);
  const ElementType operands = common_type(a.type(), b.type());
  const Shape space = broadcast_shape(a.shape(), b.shape());
  const int rank = static_cast<int>(space.size());
  const Shape kept = part(space, 0, rank - summed);
  const ElementType type = operands == kI8 ? kI32 : arithmetic_type(operands);
  if (element_count(space) == 0) return full(a.graph(), type, kept, 0);
  if (!is_float(operands) && operands != kI8) {
    return reshape(reduce(VectorOp::kAdd, a * b, part(all_axes(rank), rank - summed, rank)), kept);
  }
  Node& node = a.graph().add({op::Contract{summed, is_exact},
                              type,
                              space,
                              {broadcast_to(a, space), broadcast_to(b, space)}});
  return {&node, node.layout().compact().reshaped(kept).value()};
}

Value concat(const std::vector<Value>& pieces, int axis) {
  Shape shape = pieces[0].shape();
  shape[axis] = 0;
  std::vector<Value> filled;
  for (const Value& piece : pieces) {
    require(piece.type() == pieces[0].type(), "operands of types {} and {} do not go together",
            name_of(pieces[0].type()), name_of(piece.type()));
    Shape expected = shape;
    if (piece.rank() == std::ssize(shape)) expected[axis] = piece.size(axis);
    if (piece.shape() != expected) {
      throw InputError("shapes {} and {} differ outside axis {}", to_string(pieces[0].shape()),
                       to_string(piece.shape()), axis);
    }
    shape[axis] += piece.size(axis);
    if (element_count(shape) > 0 && piece.elements() > 0) filled.push_back(piece);
  }
  if (filled.empty()) return full(pieces[0].graph(), pieces[0].type(), shape, 0);
  if (filled.size() == 1) return filled[0];

  const Axes order = leading_order(filled);
  Node node = {op::Concat{}, filled[0].type(), permuted(shape, order)};
  const View whole = View::dense(node.space).permuted(inverse(order));
  std::int64_t start = 0;
  for (const Value& piece : filled) {
    node.inputs.push_back({piece.node, piece.view.permuted(order)});
    node.as<op::Concat>()->placements.push_back(
        whole.sliced(axis, start, piece.size(axis)).permuted(order));
    start += piece.size(axis);
  }
  return {&filled[0].graph().add(std::move(node)), whole};
}

Value gather(const Value& data, const Value& indices, int axis) {
  require(info(indices.type()).kind == 'i' || info(indices.type()).kind == 'u',
          "indices are {}, not integers", name_of(indices.type()));
  const std::int64_t limit = data.size(axis);
  const std::int64_t count = indices.elements();
  Value list = reshape(indices.type() == kI32 ? indices : cast(indices, kI64), {count});
  require(limit > 0 || count == 0, "an index is out of range: the axis is empty");
  if (list.is_static()) {
    const Shape known = evaluate_shape_operand(list).integers();
    for (const std::int64_t index : known) {
      require(index >= -limit && index < limit, "index {} is out of range: it must be in [{}, {}]",
              index, -limit, limit - 1);
    }
    if (count == 1) {
      return regroup(slice(data, axis, known[0] < 0 ? known[0] + limit : known[0], 1), axis, 1,
                     indices.shape());
    }
  }

  const Value table = without_windows(data);  // a DMA cannot gather and pad at once
  Value source = table;
  source.view.shape[axis] = count;
  if (source.elements() == 0) {
    return regroup(full(data.graph(), data.type(), source.shape(), 0), axis, 1, indices.shape());
  }
  const Axes order = table.view.memory_order();
  source.view.strides[axis] = 0;
  Node& added = data.graph().add({op::Gather{inverse(order)[axis], limit, table.view.strides[axis]},
                                  data.type(),
                                  permuted(source.shape(), order),
                                  {{source.node, source.view.permuted(order)}, list}});
  return regroup({&added, added.layout().permuted(inverse(order))}, axis, 1, indices.shape());
}

}  // namespace tvp
