#include "compiler/ir/tensor/fold.h"

#include <algorithm>
#include <unordered_map>

#include "models/numerics/lanes.h"
#include "support/input_error.h"

namespace tvp {
namespace {

constexpr std::int64_t kChunk = 4096;
constexpr std::int64_t kMaxShapeOperandWork = std::int64_t{1} << 28;

// Reads the elements of a view of a node that has data, a stretch at a time.
class Reader {
 public:
  explicit Reader(Value value) : value_(std::move(value)), bytes_(size_of(value_.type())) {
    const SharedBytes& data = value_.node->data.value();
    base_ = data.data() + value_.view.offset * bytes_;
    fill_ = make_tensor(std::vector{value_.view.fill}, {}).converted(value_.type());
  }

  void read(std::int64_t first, std::int64_t count, std::byte* out) const {
    if (!value_.view.windows.empty()) {
      for (std::int64_t i = 0; i < count; ++i)
        std::copy_n(element(first + i), bytes_, out + i * bytes_);
      return;
    }
    const Strided walk = value_.view.walk(bytes_);
    walk.for_each_row(first, count, [&](std::int64_t offset, std::int64_t piece) {
      copy_elements(out, bytes_, base_ + offset, walk.row().stride, piece, bytes_);
      out += piece * bytes_;
    });
  }

  Buffer lanes(std::int64_t first, std::int64_t count) const {
    const Buffer elements(count * bytes_);
    read(first, count, elements.data());
    Buffer result(count * lane_bytes(value_.type()));
    load_lanes(value_.type(), elements.data(), bytes_, result.data(), count);
    return result;
  }

 private:
  const std::byte* element(std::int64_t index) const {
    const View& view = value_.view;
    const auto dot = [&](const Shape& steps) {
      std::int64_t sum = 0;
      std::int64_t rest = index;
      for (int d = view.rank() - 1; d >= 0; rest /= view.shape[d--]) {
        sum += rest % view.shape[d] * steps[d];
      }
      return sum;
    };
    std::int64_t offset = dot(view.strides);
    for (const Window& window : view.windows) {
      const std::int64_t at = window.start + dot(window.steps);
      if (at < 0 || at >= window.size) return fill_.bytes.data();
      offset += at * window.stride;
    }
    return base_ + offset * bytes_;
  }

  Value value_;
  std::int64_t bytes_;
  const std::byte* base_;
  Tensor fill_;
};

// Maps, reductions, scans and contractions, a few whole rows at a time.
void compute(const Node& node, std::byte* out) {
  Axes order = all_axes(static_cast<int>(node.space.size()));
  std::ranges::stable_partition(order, [&](int d) { return !node.along[d]; });
  std::int64_t length = 1;
  for (const int d : order) length *= node.along[d] ? node.space[d] : 1;
  std::vector<Reader> readers;
  for (const Value& input : node.inputs)
    readers.emplace_back(Value{input.node, input.view.permuted(order)});

  const bool contracts = node.primitive == Primitive::kContract;
  const bool reduces = contracts || node.primitive == Primitive::kReduce;
  const Strided placement = node.layout().permuted(order).compact().walk(size_of(node.type));
  const std::int64_t rows = element_count(node.space) / length;
  const std::int64_t step = std::max<std::int64_t>(1, kChunk / length);
  for (std::int64_t row = 0; row < rows; row += step) {
    const std::int64_t count = std::min(step, rows - row);
    std::array<Buffer, 3> in;
    for (std::size_t i = 0; i < readers.size(); ++i)
      in[i] = readers[i].lanes(row * length, count * length);
    const Buffer lanes(count * length * lane_bytes(node.type));
    const Rows shape = {static_cast<std::size_t>(count), static_cast<std::size_t>(length), 1};
    if (contracts) {
      map_lanes(VectorOp::kMul, node.type, node.type, {in[0].data(), in[1].data()}, in[0].data(),
                count * length);
    }
    if (reduces) {
      reduce_lanes(node.op, node.type, in[0].data(), lanes.data(), shape);
    } else if (node.primitive == Primitive::kScan) {
      scan_lanes(node.op, node.type, in[0].data(), lanes.data(), shape);
    } else {
      map_lanes(node.op, node.type, node.inputs[0].type(),
                {in[0].data(), in[1].data(), in[2].data()}, lanes.data(), count);
    }

    const std::int64_t width = reduces ? 1 : length;
    const std::int64_t bytes = size_of(node.type);
    const Buffer stored(count * width * bytes);
    store_lanes(node.type, lanes.data(), stored.data(), count * width);
    const std::byte* next = stored.data();
    placement.for_each_row(
        row * width, count * width, [&](std::int64_t offset, std::int64_t piece) {
          copy_elements(out + offset, placement.row().stride, next, bytes, piece, bytes);
          next += piece * bytes;
        });
  }
}

void place(const Value& piece, const View& placement, std::byte* out) {
  const std::int64_t bytes = size_of(piece.type());
  placement.walk(bytes).scatter(read_constant(piece, piece.type()).data(),
                                out + placement.offset * bytes);
}

void compute_gather(const Node& node, std::byte* out) {
  const int dim = static_cast<int>(std::ranges::find(node.along, true) - node.along.begin());
  const Value& list = node.inputs[1];
  const Shape indices =
      Tensor{ElementType::kI64, list.shape(), read_constant(list, ElementType::kI64)}.integers();
  const std::int64_t bytes = size_of(node.type);
  const View from = node.inputs[0].view.sliced(dim, 0, 1);
  const View to = node.layout();
  const Strided source = from.walk(bytes);
  const Strided target = to.sliced(dim, 0, 1).walk(bytes);
  const Buffer row(source.bytes());
  for (std::int64_t i = 0; i < std::ssize(indices); ++i) {
    const std::int64_t limit = node.index_limit;
    require(indices[i] >= -limit && indices[i] < limit,
            "index {} is out of range: it must be in [{}, {}]", indices[i], -limit, limit - 1);
    const std::int64_t index = indices[i] < 0 ? indices[i] + limit : indices[i];
    source.gather(node.inputs[0].node->data.value().data() +
                      (from.offset + index * node.index_stride) * bytes,
                  row.data());
    target.scatter(row.data(), out + i * to.strides[dim] * bytes);
  }
}

SharedBytes evaluate(const Node& node) {
  Buffer result(node.elements() * size_of(node.type));
  if (node.primitive == Primitive::kConcat) {
    for (std::size_t i = 0; i < node.inputs.size(); ++i)
      place(node.inputs[i], node.placements[i], result.data());
  } else if (node.primitive == Primitive::kGather) {
    const Origin& origin = node.graph->origin(node.origin);
    in_context(fmt::format("indices of '{}'", origin.name),
               [&] { compute_gather(node, result.data()); });
  } else {
    compute(node, result.data());
  }
  return SharedBytes::adopt(std::move(result));
}

void make_constant(Node& node) {
  node.space = {node.elements()};
  node.along = {false};
  node.primitive = Primitive::kConstant;
  node.is_static = true;
  node.inputs.clear();
  node.placements.clear();
}

// Intermediate results are freed as soon as their last user has them.
void fold(const std::vector<Node*>& roots) {
  const std::vector<Node*> order = upstream_of(roots);
  std::unordered_map<const Node*, int> uses;
  for (const Node* root : roots) ++uses[root];
  for (const Node* node : order) {
    for (const Value& input : node->inputs) ++uses[input.node];
  }
  for (Node* node : order) {
    if (!node->data) node->data = evaluate(*node);
    for (const Value& input : node->inputs) {
      if (--uses[input.node] == 0 && input.node->primitive != Primitive::kConstant)
        input.node->data.reset();
    }
  }
  for (Node* root : roots) make_constant(*root);
}

}  // namespace

Tensor fold_shape_operand(const Value& value) {
  if (value.elements() == 0) return {value.type(), value.shape(), {}};
  const auto check_size = [](const Shape& shape) {
    require(element_count(shape) <= kMaxShapeOperandWork,
            "a shape depends on a computation that is too large to do while compiling");
  };
  check_size(value.shape());
  for (Node* node : upstream_of({value.node})) {
    if (node->primitive != Primitive::kConstant) check_size(node->space);
    if (node->primitive != Primitive::kInput) continue;
    require(node->data.has_value(), "input '{0}' decides a shape, so give it with --input {0}=FILE",
            node->name);
    make_constant(*node);
  }
  fold({value.node});
  return {value.type(), value.shape(), read_constant(value, value.type())};
}

std::optional<double> uniform_value(const Value& value) {
  if (!value.node->is_static || value.elements() == 0) return std::nullopt;
  const std::vector<double> numbers =
      fold_shape_operand({value.node, value.view.compact()}).reals();
  if (std::ranges::count(numbers, numbers[0]) != std::ssize(numbers)) return std::nullopt;
  return numbers[0];
}

void fold_constants(Graph& graph) {
  std::vector<Node*> roots;
  for (const Node* node : graph.needed_nodes()) {
    for (const Value& input : node->inputs) {
      if (!node->is_static && input.node->is_static) roots.push_back(input.node);
    }
  }
  fold(roots);
}

void read_constant(const Value& value, ElementType type, std::byte* out) {
  const View& view = value.view;
  const std::int64_t count = value.elements();
  const std::int64_t bytes = size_of(value.type());
  const Strided walk = view.walk(bytes);
  const std::byte* first = value.node->data.value().data() + view.offset * bytes;
  if (view.windows.empty() && type == value.type()) return walk.gather(first, out);
  if (view.windows.empty() && walk.is_contiguous())
    return convert_elements(value.type(), first, type, out, count);
  if (view.windows.empty() && view.compact().shape == view.shape &&
      view.permuted(view.memory_order()).walk(bytes).is_contiguous()) {
    // A transposition: converting first reads the source in order.
    const Buffer converted(count * size_of(type));
    convert_elements(value.type(), first, type, converted.data(), count);
    return view.walk(size_of(type)).gather(converted.data(), out);
  }
  const Reader reader(value);
  const Buffer chunk(kChunk * bytes);
  for (std::int64_t done = 0; done < count; done += kChunk) {
    const std::int64_t piece = std::min(kChunk, count - done);
    reader.read(done, piece, chunk.data());
    convert_elements(value.type(), chunk.data(), type, out + done * size_of(type), piece);
  }
}

SharedBytes read_constant(const Value& value, ElementType type) {
  const std::int64_t bytes = value.elements() * size_of(type);
  if (type == value.type() && value.view.windows.empty() && value.view.walk(1).is_contiguous()) {
    return value.node->data.value().slice(value.view.offset * size_of(type), bytes);
  }
  Buffer result(bytes);
  read_constant(value, type, result.data());
  return SharedBytes::adopt(std::move(result));
}

}  // namespace tvp
