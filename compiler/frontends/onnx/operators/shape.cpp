#include <algorithm>
#include <numeric>

#include "compiler/frontends/onnx/operators.h"
#include "compiler/frontends/onnx/operators/shared.h"
#include "support/arithmetic.h"
#include "support/input_error.h"

namespace tvp::onnx {

std::vector<Value> split_into(const Value& x, int axis, const Shape& sizes) {
  std::vector<Value> pieces;
  std::int64_t start = 0;
  for (const std::int64_t size : sizes) {
    pieces.push_back(slice(x, axis, start, bounded(size, "a piece's size", 0)));
    start += size;
  }
  require(start == x.size(axis), "the pieces add up to {}, not {}", start, x.size(axis));
  return pieces;
}

Shape pieces_of(std::int64_t length, std::int64_t size, std::int64_t count) {
  Shape sizes;
  for (std::int64_t i = 0; i < count; ++i)
    sizes.push_back(std::clamp<std::int64_t>(length - i * size, 0, size));
  return sizes;
}

namespace {

Shape required_list(const Call& call, const std::string& attribute, std::size_t input) {
  return call.has(attribute) ? call.integers(attribute) : call.fixed_integers(input);
}

void reshape_op(Call& call) {
  const Value& x = call[0];
  Shape shape = required_list(call, "shape", 1);
  const std::string asked = to_string(shape);
  for (int d = 0; d < std::ssize(shape); ++d) {
    if (shape[d] == 0 && !call.flag("allowzero")) shape[d] = x.size(axis_in(d, x.rank()));
  }
  if (const auto open = std::ranges::find(shape, -1); open != shape.end()) {
    *open = 1;
    const std::int64_t known = element_count(shape);
    require(known > 0 && x.elements() % known == 0, "cannot reshape {} to {}", to_string(x.shape()),
            asked);
    *open = x.elements() / known;
  }
  call.give(reshape(x, shape));
}

void flatten(Call& call) {
  const Value& x = call[0];
  const std::int64_t given = call.integer("axis", 1);
  const int axis = given == x.rank() ? x.rank() : axis_in(given, x.rank());
  call.give(reshape(x, {element_count(part(x.shape(), 0, axis)),
                        element_count(part(x.shape(), axis, x.rank()))}));
}

void squeeze(Call& call) {
  const Value& x = call[0];
  const Axes axes = axes_in(call.list("axes", 1).value_or(Shape()), x.rank());
  Shape shape;
  for (int d = 0; d < x.rank(); ++d) {
    const bool goes = axes.empty() ? x.size(d) == 1 : std::ranges::count(axes, d) > 0;
    require(!goes || x.size(d) == 1, "axis {} has size {}, not 1", d, x.size(d));
    if (!goes) shape.push_back(x.size(d));
  }
  call.give(reshape(x, shape));
}

void unsqueeze_op(Call& call) {
  Value x = call[0];
  const Shape given = required_list(call, "axes", 1);
  require(given.size() <= kMaxTensorRank, "there are too many axes");
  Axes axes = axes_in(given, x.rank() + static_cast<int>(given.size()));
  std::ranges::sort(axes);
  for (const int axis : axes) x = unsqueeze(x, axis);
  call.give(x);
}

void transpose_op(Call& call) {
  Axes order = all_axes(call[0].rank());
  std::ranges::reverse(order);
  call.give(transpose(call[0],
                      call.has("perm") ? axes_in(call.integers("perm"), call[0].rank()) : order));
}

void concat_op(Call& call) {
  std::vector<Value> pieces = call.all_inputs();
  // PyTorch lets an empty vector stand for nothing, whatever the others' rank.
  const int rank = std::ranges::max(pieces, {}, &Value::rank).rank();
  std::erase_if(
      pieces, [&](const Value& piece) { return piece.rank() < rank && piece.shape() == Shape{0}; });
  const int axis =
      axis_in(call.integer("axis", call.opset() < 4 ? std::optional(1) : std::nullopt), rank);
  for (const Value& piece : pieces) require(piece.rank() == rank, "the inputs differ in rank");
  call.give(concat(pieces, axis));
}

void split_op(Call& call) {
  const Value& x = call[0];
  const int axis = axis_in(call.integer("axis", 0), x.rank());
  const auto count = static_cast<std::int64_t>(call.output_count());
  require(count > 0 && call.integer("num_outputs", count) == count,
          "num_outputs is not the number of outputs");
  Shape sizes = call.list("split", 1).value_or(Shape());
  if (sizes.empty()) sizes = pieces_of(x.size(axis), ceil_div(x.size(axis), count), count);
  require(std::ssize(sizes) == count, "there are {} sizes for {} outputs", sizes.size(), count);
  const std::vector<Value> pieces = split_into(x, axis, sizes);
  for (std::size_t i = 0; i < pieces.size(); ++i) call.give(pieces[i], i);
}

void slice_op(Call& call) {
  Value x = call[0];
  const Shape starts = required_list(call, "starts", 1);
  const Shape ends = required_list(call, "ends", 2);
  Shape first_axes(starts.size());
  std::iota(first_axes.begin(), first_axes.end(), 0);
  const Axes axes = axes_in(call.list("axes", 3).value_or(first_axes), x.rank());
  const Shape steps = call.has(4) ? call.fixed_integers(4) : Shape(starts.size(), 1);
  require(
      ends.size() == starts.size() && axes.size() == starts.size() && steps.size() == starts.size(),
      "starts, ends, axes and steps differ in length");
  for (std::size_t i = 0; i < axes.size(); ++i) {
    require(steps[i] != 0, "a step is 0");
    const std::int64_t size = x.size(axes[i]);
    if (size == 0) continue;
    const std::int64_t step = std::clamp(steps[i], -size, size);
    const std::int64_t backward = step < 0 ? 1 : 0;
    const auto position = [&](std::int64_t at, std::int64_t lowest) {
      return std::clamp(at < 0 ? at + size : at, lowest, size - backward);
    };
    const std::int64_t start = position(starts[i], 0);
    const std::int64_t distance = (position(ends[i], -backward) - start) * (step < 0 ? -1 : 1);
    x = slice(x, axes[i], start, ceil_div(std::max<std::int64_t>(distance, 0), std::abs(step)),
              step);
  }
  call.give(x);
}

void tile(Call& call) {
  const Value& x = call[0];
  Shape repeats = call.fixed_integers(1);
  if (call.has(2)) {  // opset 1 repeats along one axis
    repeats.assign(x.rank(), 1);
    repeats[axis_in(call.fixed_integer(2), x.rank())] = call.fixed_integer(1);
  }
  require(std::ssize(repeats) == x.rank(), "there are {} repeats for {} axes", repeats.size(),
          x.rank());
  Shape narrow;
  Shape wide;
  Shape result;
  for (int d = 0; d < x.rank(); ++d) {
    narrow = joined(narrow, {1, x.size(d)});
    wide = joined(wide, {repeats[d], x.size(d)});
    result.push_back(element_count({repeats[d], x.size(d)}));
  }
  call.give(reshape(broadcast_to(reshape(x, narrow), wide), result));
}

void depth_to_space(Call& call) {
  const Value& x = call.ranked(0, 4, 4);
  const std::int64_t block = bounded(call.integer("blocksize"), "blocksize", 1);
  const std::int64_t channels = x.size(1) / (block * block);
  const Value blocks = call.choice("mode", {"DCR", "CRD"}) == "DCR"
                           ? move_axis(regroup(x, 1, 1, {block, block, channels}), 3, 1)
                           : regroup(x, 1, 1, {channels, block, block});
  call.give(reshape(transpose(blocks, {0, 1, 4, 2, 5, 3}),
                    {x.size(0), channels, x.size(2) * block, x.size(3) * block}));
}

void space_to_depth(Call& call) {
  const Value& x = call.ranked(0, 4, 4);
  const std::int64_t block = bounded(call.integer("blocksize"), "blocksize", 1);
  const Value blocks = transpose(
      regroup(x, 2, 2, {x.size(2) / block, block, x.size(3) / block, block}), {0, 3, 5, 1, 2, 4});
  call.give(regroup(blocks, 1, 3, {element_count({block, block, x.size(1)})}));
}

void trilu(Call& call) {
  const Value& x = call.ranked(0, 2);
  Graph& graph = call.graph();
  const Value diagonal = iota(graph, x.size(-1), 1, 2) - iota(graph, x.size(-2), 0, 2);
  const Value k = call.has(1) ? reshape(call[1], {}) : scalar_like(diagonal, 0);
  call.give(select(call.flag("upper", true) ? less_equal(k, diagonal) : less_equal(diagonal, k), x,
                   scalar_like(x, 0)));
}

}  // namespace

std::vector<Operator> shape_operators() {
  return {
      {"Concat", "axis", concat_op},
      {"DepthToSpace", "blocksize mode", depth_to_space},
      {"Expand", "",
       [](Call& call) {
         call.give(broadcast_to(call[0], broadcast_shape(call[0].shape(), call.fixed_integers(1))));
       }},
      {"Flatten", "axis", flatten},
      {"Reshape", "allowzero shape", reshape_op},
      {"Slice", "axes ends starts", slice_op},
      {"SpaceToDepth", "blocksize", space_to_depth},
      {"Split", "axis num_outputs split", split_op},
      {"Squeeze", "axes", squeeze},
      {"Tile", "", tile},
      {"Transpose", "perm", transpose_op},
      {"Trilu", "upper", trilu},
      {"Unsqueeze", "axes", unsqueeze_op},
  };
}

}  // namespace tvp::onnx
