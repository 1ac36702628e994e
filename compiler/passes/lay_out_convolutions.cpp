// A vector register holds a run of an array's innermost axis. For a convolution, that can be the
// channels or the batch, but no axis that its window slides along.
//
// - A result has the batch innermost if that fills the lanes better than the filters do. The
//   elementwise work, the reductions and the products after it follow.
// - With `compiler.tiled_layouts`, an input in any other layout is copied first, as XLA does it.
#include "compiler/ir/tensor/composed_view.h"
#include "compiler/ir/tensor/ops.h"
#include "compiler/ir/tensor/users.h"
#include "compiler/passes/passes.h"

namespace tvp {
namespace {

class ConvolutionLayouts {
 public:
  explicit ConvolutionLayouts(Module& module)
      : module_(module), nodes_(module.graph.needed_nodes()), users_(module.graph, nodes_) {}

  void run() {
    for (Node* node : nodes_) {
      const int followed = dimension_to_follow(*node);
      for (Value& input : node->inputs) follow_move(input);
      if (followed >= 0) make_innermost(*node, followed);
      if (followed < 0 && node->is<op::Contract>() && !node->is_static &&
          !node->inputs[0].view.windows.empty())
        lay_out(*node);
    }
  }

 private:
  // An array whose axis of `size` elements, `stride` apart, has become its innermost.
  struct Move {
    std::int64_t stride, size;
    View places;                   // from the old order to the new
    Node* in_old_order = nullptr;  // a copy, for the readers that cannot follow
  };

  double fill_of(std::int64_t size) const {
    return static_cast<double>(size) / static_cast<double>(round_up(size, module_.options.lanes));
  }

  // The one that runs along the moved axis of a product's left operand, or of an input that a map
  // or a reduction reads whole.
  int dimension_to_follow(const Node& node) const {
    if (!node.is<op::Map, op::Reduce, op::Contract>()) return -1;
    for (const Value& input : node.inputs) {
      const auto move = moves_.find(input.node);
      const bool leads = node.is<op::Contract>() ? &input == node.inputs.data()
                                                 : input.view.compact().shape == node.space;
      if (move == moves_.end() || !leads) continue;
      for (int d = 0; d < input.rank(); ++d) {
        if (input.view.strides[d] == move->second.stride && input.size(d) == move->second.size &&
            !node.along()[d])
          return d;
      }
    }
    return -1;
  }

  void follow_move(Value& input) {
    const auto found = moves_.find(input.node);
    if (found == moves_.end()) return;
    Move& move = found->second;
    if (const std::optional<View> view = composed(input.view, move.places)) {
      input.view = *view;
      return;
    }
    if (move.in_old_order == nullptr) {
      module_.graph.resume_at(*input.node);
      move.in_old_order = materialise({input.node, move.places}).node;
    }
    input.node = move.in_old_order;
  }

  // Others than maps, reductions and products may count on the order of the whole array.
  bool can_move(const Node& node) const {
    const auto follows = [](const Node* user) {
      return user->is<op::Map, op::Reduce, op::Contract>();
    };
    return !users_.is_result(node) && !module_.blocks.contains(&node) &&
           node.layout().limits.empty() && std::ranges::all_of(users_.of(node), follows);
  }

  void make_innermost(Node& node, int dim) {
    const std::int64_t stride = node.layout().strides[dim], size = node.space[dim];
    if (stride == 1) return;
    // On a product's small tiles, a store in another order would write too few bytes in a row.
    if (!can_move(node)) {
      if (node.is<op::Map>()) module_.graph.add_hint(node, Hint::kFuseWithUser);
      return;
    }
    const int summed = node.is<op::Contract>() ? node.as<op::Contract>()->summed : 0;
    Axes order = all_axes(static_cast<int>(node.space.size()));
    std::erase(order, dim);
    order.insert(order.end() - summed, dim);
    node.space = permuted(node.space, order);
    for (Value& input : node.inputs) input.view = input.view.permuted(order);
    if (auto* reduce = node.as<op::Reduce>()) reduce->along = permuted(reduce->along, order);
    const View places = View::dense({node.elements() / (stride * size), stride, size});
    moves_.emplace(&node, Move{stride, size, places.permuted({0, 2, 1})});
  }

  void lay_out(Node& product) {
    const View &x = product.inputs[0].view, &w = product.inputs[1].view;
    const std::vector<bool> is_summed = product.along();
    int batch = -1, channels = -1;
    std::int64_t filters = 1;
    for (int d = 0; d < x.rank(); ++d) {
      if (x.strides[d] != 0 && !w.varies(d) && batch < 0) batch = d;
      if (x.strides[d] != 0 && w.varies(d)) channels = d;
      if (w.varies(d) && !is_summed[d]) filters *= w.shape[d];
    }
    const std::int64_t images = batch < 0 ? 1 : x.shape[batch];
    const auto prefers_batch = [&](std::int64_t other) {
      return 2 * images >= module_.options.lanes && fill_of(images) > fill_of(other);
    };
    // XLA packs enough channels with the next taps, and so needs no batch in the lanes for them.
    const std::int64_t depth = channels < 0 ? 1 : x.shape[channels];
    const bool is_by_batch =
        prefers_batch(filters) || (module_.options.has_tiled_layouts && prefers_batch(depth) &&
                                   2 * depth < module_.options.lanes);
    if (module_.options.has_tiled_layouts) copy_input(product, is_by_batch ? batch : channels);
    if (is_by_batch) make_innermost(product, batch);
  }

  // Into an array whose innermost axis is that of the dimension `dim`.
  void copy_input(Node& product, int dim) {
    Value& input = product.inputs[0];
    View& view = input.view;
    if (dim < 0 || std::abs(view.strides[dim]) == 1 || !view.limits.empty()) return;
    // The array as the view reaches it: an axis for each dimension, and one for each window.
    View source = {{}, {}, view.offset, {}, 0, view.shift};
    const auto add_axis = [&](std::int64_t size, std::int64_t stride) {
      source.shape.push_back(stride == 0 ? 1 : size);
      source.strides.push_back(size == 1 ? 0 : stride);
    };
    for (int d = 0; d < view.rank(); ++d) add_axis(view.shape[d], view.strides[d]);
    for (const Window& window : view.windows) add_axis(window.size, window.stride);
    Axes order = source.memory_order();
    std::erase(order, dim);
    order.push_back(dim);
    module_.graph.resume_at(product);
    const Value copy =
        transpose(materialise(transpose({input.node, source}, order)), inverse(order));
    input.node = copy.node;
    view.offset = 0;
    view.shift = 0;
    view.strides = part(copy.view.strides, 0, view.rank());
    for (int i = view.rank(); Window & window : view.windows)
      window.stride = copy.view.strides[i++];
  }

  Module& module_;
  std::vector<Node*> nodes_;
  Users users_;
  std::unordered_map<const Node*, Move> moves_;
};

}  // namespace

void lay_out_convolutions(Module& module) { ConvolutionLayouts(module).run(); }

}  // namespace tvp
