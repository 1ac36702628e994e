// `compiler.reduction_passes`. As in XLA, a reduction ends its kernel, so a softmax goes over its
// input three times. Cheap elementwise work in front of a reduction is done again for later users,
// in place of being stored. With `compiler.softmax_rows`, attention's rows stay in one kernel.
#include "compiler/ir/tensor/users.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/shallow_products.h"

namespace tvp {
namespace {

constexpr int kLongestRecomputation = 8;  // in maps, not counting casts

bool reads_at_full_size(const Node& node, const Value& input) {
  return input.node->elements() >= element_count(node.space) && !input.node->is_static;
}

class ReductionPasses {
 public:
  explicit ReductionPasses(Module& module)
      : module_(module), nodes_(module.graph.needed_nodes()), users_(module.graph, nodes_) {}

  void run() {
    for (const Node* node : nodes_) classify(*node);
    for (Node* node : nodes_) {
      if (!node->is<op::Reduce>() || !node->inputs[0].view.windows.empty() ||
          in_attention_.contains(node))
        continue;
      module_.last_in_kernel.insert(node);
      recompute_for_later_users(*node);
    }
  }

 private:
  // A map that follows from one stored array of its size, and is no narrower than that array.
  struct Derived {
    const Node* base;
    int maps;
  };

  void classify(const Node& node) {
    const auto reads_from = [&](const std::unordered_set<const Node*>& nodes) {
      return std::ranges::any_of(node.inputs,
                                 [&](const Value& input) { return nodes.contains(input.node); });
    };
    if (node.is<op::Contract>()) {
      epilogues_.insert(&node);
      if (module_.options.fuses_softmax_rows && may_reduce_its_rows(node, module_.options))
        in_attention_.insert(&node);
    }
    if (!node.is<op::Map, op::Reduce>()) return;
    if (reads_from(in_attention_)) in_attention_.insert(&node);
    if (node.is<op::Reduce>() || reads_from(after_reduction_)) after_reduction_.insert(&node);
    if (!node.is<op::Map>()) return;
    const bool continues_product = std::ranges::any_of(node.inputs, [&](const Value& input) {
      return epilogues_.contains(input.node) && reads_at_full_size(node, input);
    });
    if (continues_product && !after_reduction_.contains(&node)) {
      epilogues_.insert(&node);
    } else if (const std::optional<Derived> derived = derivation_of(node)) {
      derived_.emplace(&node, *derived);
    }
  }

  std::optional<Derived> derivation_of(const Node& map) const {
    const auto can_recompute = [&](const Node* user) {
      return user->is<op::Map, op::Reduce>() && user->region == map.region;
    };
    if (map.is_static || users_.is_result(map) ||
        !std::ranges::all_of(users_.of(map), can_recompute))
      return std::nullopt;
    Derived result = {nullptr, 0};
    for (const Value& input : map.inputs) {
      if (!input.view.windows.empty()) return std::nullopt;
      if (!reads_at_full_size(map, input)) continue;
      const auto found = derived_.find(input.node);
      const Derived own = found == derived_.end() ? Derived{input.node, 0} : found->second;
      if (result.base != nullptr && own.base != result.base) return std::nullopt;
      result = {own.base, std::max(result.maps, own.maps)};
    }
    result.maps += map.is_map(VectorOp::kCast) ? 0 : 1;
    const StorageTypes& storage = module_.storage;
    const bool is_cheap = result.base != nullptr && result.maps <= kLongestRecomputation &&
                          (size_of(storage.of(*result.base)) <= size_of(storage.of(map)) ||
                           (after_reduction_.contains(&map) && result.maps > 0));
    return is_cheap ? std::optional(result) : std::nullopt;
  }

  // Inputs before users.
  void add_derived(Node& node, std::vector<Node*>& maps) const {
    if (!derived_.contains(&node) || std::ranges::count(maps, &node) > 0) return;
    for (const Value& input : node.inputs) {
      if (reads_at_full_size(node, input)) add_derived(*input.node, maps);
    }
    maps.push_back(&node);
  }

  Node& copy_of(const Node& map, const std::unordered_map<const Node*, Node*>& copies) {
    std::vector<Value> inputs = map.inputs;
    for (Value& input : inputs) {
      if (const auto found = copies.find(input.node); found != copies.end())
        input.node = found->second;
    }
    module_.graph.resume_at(map);
    Node& copy = module_.graph.add_copy(map, std::move(inputs));
    copy.storage = map.storage;
    module_.storage.keep_like(copy, map);
    module_.recomputed.insert(&copy);
    return copy;
  }

  void recompute_for_later_users(Node& reduction) {
    std::vector<Node*> maps;
    add_derived(*reduction.inputs[0].node, maps);
    if (maps.empty()) return;
    // The next pass has the row unrounded, and may subtract this result from it.
    module_.storage.keep_precise(reduction);
    // The reduction gets the copies, so the maps stay with the users that they were made for.
    std::unordered_map<const Node*, Node*> copies;
    for (Node* map : maps) {
      copies[map] = &copy_of(*map, copies);
      module_.recomputed.insert(map);
      module_.storage.keep_precise(*map);  // if it is stored after all, for users in two kernels
    }
    reduction.inputs[0].node = copies.at(maps.back());
  }

  Module& module_;
  std::vector<Node*> nodes_;
  Users users_;
  std::unordered_set<const Node*> epilogues_, after_reduction_, in_attention_;
  std::unordered_map<const Node*, Derived> derived_;
};

}  // namespace

void separate_reductions(Module& module) {
  if (module.options.separates_reductions) ReductionPasses(module).run();
}

}  // namespace tvp
