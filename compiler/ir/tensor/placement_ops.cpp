// The operations that say where a value lies: in which type, at which address, and on which chips.
#include "compiler/ir/tensor/ops.h"

namespace tvp {
namespace {

bool is_whole_array(const Value& x) {
  return x.view.is_dense() && x.elements() == x.node->elements() && !x.node->is_static;
}

Value add_collective(Primitive primitive, const Value& x, int level, const Shape& shape) {
  Node& node = x.graph().add({.primitive = primitive,
                              .type = x.type(),
                              .space = {element_count(shape)},
                              .inputs = {reshape(x, {x.elements()})},
                              .level = level,
                              .stored = x.node->stored});
  return {&node, View::dense(shape)};
}

}  // namespace

Value stored_as(const Value& x, ElementType type) {
  const bool is_free = is_whole_array(x) && x.node->primitive != Primitive::kInput &&
                       !is_collective(x.node->primitive) && !x.node->stored;
  if (is_whole_array(x) && x.node->stored == type) return x;
  Value own = is_free ? x : materialise(x);
  own.node->is_static = false;
  own.node->stored = type;
  own.node->is_precise = type == ElementType::kF32;
  return own;
}

Value write_into(const Value& place, const Value& x) {
  const Node& old = *place.node;
  Node& node = x.graph().add({.primitive = Primitive::kConcat,
                              .type = old.type,
                              .space = old.space,
                              .inputs = {broadcast_to(x, place.shape())},
                              .placements = {place.view},
                              .stored = old.stored,
                              .address = old.address,
                              .overwrites = &old});
  return {&node, place.view};
}

Value all_gather(const Value& x, int level, std::int64_t ranks) {
  return add_collective(Primitive::kAllGather, is_whole_array(x) ? x : materialise(x), level,
                        joined({ranks}, x.shape()));
}

Value all_reduce(const Value& x, int level, ElementType type) {
  return add_collective(Primitive::kAllReduce, stored_as(x, type), level, x.shape());
}

Value reduce_scatter(const Value& x, int level, ElementType type) {
  return add_collective(Primitive::kReduceScatter, stored_as(x, type), level,
                        part(x.shape(), 1, x.rank()));
}

}  // namespace tvp
