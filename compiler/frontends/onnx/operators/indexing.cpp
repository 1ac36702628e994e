#include "compiler/frontends/onnx/operators.h"
#include "compiler/ir/tensor/evaluate.h"
#include "compiler/ir/tensor/layers.h"
#include "support/input_error.h"

namespace tvp::onnx {
namespace {

using enum VectorOp;

// The row that each index tuple names, with data's first `batch` + tuple-length axes as one.
Value flat_rows(const Value& data, const Value& indices, int batch) {
  const int last = indices.rank() - 1;
  require(batch >= 0 && batch <= last && indices.size(last) >= 1 &&
              indices.size(last) <= data.rank() - batch &&
              part(indices.shape(), 0, batch) == part(data.shape(), 0, batch),
          "indices {} do not suit data {}", to_string(indices.shape()), to_string(data.shape()));
  const Shape batches = part(data.shape(), 0, batch);
  Value row = reshape(iota(data.graph(), element_count(batches)),
                      joined(batches, Shape(indices.rank() - batch, 1)));
  for (int i = 0; i < indices.size(last); ++i) {
    const std::int64_t size = data.size(batch + i);
    row = row * static_cast<double>(size) + checked_index(slice(indices, last, i, 1), size);
  }
  return regroup(row, last, 1, {});
}

Value first_axes_as_one(const Value& x, int count) {
  return regroup(x, 0, count, {element_count(part(x.shape(), 0, count))});
}

void gather_nd(Call& call) {
  const Value& indices = call.ranked(1, 1);
  const auto batch = static_cast<int>(bounded(call.integer("batch_dims", 0), "batch_dims", 0));
  const Value rows = flat_rows(call[0], indices, batch);
  call.give(
      gather(first_axes_as_one(call[0], batch + static_cast<int>(indices.size(-1))), rows, 0));
}

// For each position along `axis`, the last update that names it, or -1.
Value last_writers(const Value& indices, int axis, std::int64_t length) {
  Graph& graph = indices.graph();
  const int rank = indices.rank() + 1;
  if (rank == 2 && indices.is_static()) {
    Shape writers(length, -1);
    const Shape known = evaluate_shape_operand(indices).integers();
    for (std::int64_t i = 0; i < std::ssize(known); ++i) writers[known[i]] = i;
    return integers(graph, writers);
  }
  const Value update = iota(graph, indices.size(axis), axis + 1, rank);
  const Value hits = equal(iota(graph, length, axis, rank), unsqueeze(indices, axis));
  return regroup(reduce(kMax, select(hits, update, scalar_like(update, -1)), {axis + 1}), axis + 1,
                 1, {});
}

// The DMA cannot scatter, so each position of the data looks for the updates that name it.
// `indices` are in range, and either of updates' shape or a vector along `axis` 0.
Value scatter(const Call& call, const Value& data, const Value& indices, const Value& updates,
              int axis) {
  const std::string reduction = call.choice("reduction", {"none", "add", "mul", "min", "max"});
  if (updates.elements() == 0) return data;
  const auto widened = [&](const Value& x) {
    return regroup(x, x.rank(), 0, Shape(data.rank() - x.rank(), 1));
  };
  if (reduction == "none") {
    const Value writers = last_writers(indices, axis, data.size(axis));
    const Value written =
        indices.rank() == 1 ? gather(updates, writers, 0) : gather_elements(updates, writers, axis);
    return select(less(widened(writers), 0), data, written);
  }
  const VectorOp op = reduction == "add"   ? kAdd
                      : reduction == "mul" ? kMul
                      : reduction == "min" ? kMin
                                           : kMax;
  const Value hits = equal(iota(data.graph(), data.size(axis), axis, data.rank() + 1),
                           unsqueeze(widened(indices), axis));
  const Value combined =
      reduce(op, select(hits, unsqueeze(updates, axis), identity_of(op, data)), {axis + 1});
  // The elements that no update names pass through unchanged.
  return map(op, {kept_wide(data), reshape(combined, data.shape())});
}

void scatter_nd(Call& call) {
  const Value rows = flat_rows(call[0], call.ranked(1, 1), 0);
  const Value data = first_axes_as_one(call[0], static_cast<int>(call[1].size(-1)));
  const Shape row = part(data.shape(), 1, data.rank());
  require(call[2].shape() == joined(rows.shape(), row),
          "updates {} do not suit the indices and data", to_string(call[2].shape()));
  const Value updates = reshape(call[2], joined({rows.elements()}, row));
  call.give(
      reshape(scatter(call, data, reshape(rows, {rows.elements()}), updates, 0), call[0].shape()));
}

void scatter_elements(Call& call) {
  const Value& data = call[0];
  const int axis = axis_in(call.integer("axis", 0), data.rank());
  Value updates = call.ranked(2, data.rank(), data.rank());
  require(call[1].shape() == updates.shape(), "indices and updates differ in shape");
  // Along the other axes there may be fewer updates than data; the added ones name no position.
  Shape missing(data.rank());
  for (int d = 0; d < data.rank(); ++d) {
    missing[d] = d == axis ? 0 : data.size(d) - updates.size(d);
    require(missing[d] >= 0, "the updates are larger than the data on axis {}", d);
  }
  const Value indices =
      pad(checked_index(call[1], data.size(axis)), Shape(data.rank()), missing, -1);
  call.give(scatter(call, data, indices, pad(updates, Shape(data.rank()), missing, 0), axis));
}

void one_hot(Call& call) {
  const int rank = call[0].rank() + 1;
  const int axis = axis_in(call.integer("axis", -1), rank);
  const std::int64_t depth = bounded(call.fixed_integer(1), "depth", 1);
  const Value index = unsqueeze(cast(call[0], ElementType::kI64), axis);
  const Value wrapped =
      call.opset() < 11 ? index : select(less(index, 0), index + static_cast<double>(depth), index);
  const Value values = reshape(call[2], {2});
  call.give_as(values.type(), select(equal(wrapped, iota(call.graph(), depth, axis, rank)),
                                     slice(values, 0, 1, 1), slice(values, 0, 0, 1)));
}

void reverse_sequence(Call& call) {
  const Value& x = call.ranked(0, 2);
  const int time = axis_in(call.integer("time_axis", 0), x.rank());
  const Value length = along_axis(checked_count(call[1], x.size(time) + 1),
                                  axis_in(call.integer("batch_axis", 1), x.rank()), x.rank());
  const Value step = iota(call.graph(), x.size(time), time, x.rank());
  call.give(gather_elements(
      x, broadcast_to(select(less(step, length), length - 1 - step, step), x.shape()), time));
}

void compress(Call& call) {
  const Value x = call.has("axis") ? call[0] : reshape(call[0], {call[0].elements()});
  const Shape keeps = call.fixed_integers(1);
  Shape kept;
  for (std::int64_t i = 0; i < std::ssize(keeps); ++i) {
    if (keeps[i] != 0) kept.push_back(i);
  }
  call.give(gather(x, integers(call.graph(), kept), axis_in(call.integer("axis", 0), x.rank())));
}

int axis_of(const Call& call) { return axis_in(call.integer("axis", 0), call[0].rank()); }

}  // namespace

std::vector<Operator> indexing_operators() {
  return {
      {"Compress", "axis", compress},
      {"Gather", "axis", [](Call& call) { call.give(gather(call[0], call[1], axis_of(call))); }},
      {"GatherElements", "axis",
       [](Call& call) { call.give(gather_elements(call[0], call[1], axis_of(call))); }},
      {"GatherND", "batch_dims", gather_nd},
      {"OneHot", "axis", one_hot},
      {"ReverseSequence", "batch_axis time_axis", reverse_sequence},
      {"Scatter", "axis", scatter_elements},
      {"ScatterElements", "axis reduction", scatter_elements},
      {"ScatterND", "reduction", scatter_nd},
  };
}

}  // namespace tvp::onnx
