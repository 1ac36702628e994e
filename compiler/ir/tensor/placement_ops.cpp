// The operations that say where a value lies: in which type, and in which array.
#include "compiler/ir/tensor/ops.h"

namespace tvp {
namespace {

bool is_whole_array(const Value& x) {
  return x.view.is_dense() && x.elements() == x.node->elements() && !x.node->is_static;
}

}  // namespace

Value stored_as(const Value& x, ElementType type) {
  const std::optional<ElementType>& stored = x.node->storage.type;
  if (is_whole_array(x) && stored == type) return x;
  const bool is_free = is_whole_array(x) && !x.node->is<op::Input>() && !stored;
  Value own = is_free ? x : materialise(x);
  own.node->is_static = false;
  own.node->storage = {type, type == ElementType::kF32};
  return own;
}

Value kept_wide(const Value& x) {
  if (x.type() == ElementType::kF32) x.node->storage.type = ElementType::kF32;
  return x;
}

Value kept_precise(const Value& x, bool is_precise) {
  x.node->storage.is_precise = is_precise;
  return x;
}

Value with_hint(const Value& x, Hint hint) {
  x.graph().add_hint(*x.node, hint);
  return x;
}

Value write_into(const Value& place, const Value& x) {
  Node& old = *place.node;
  Node& node = x.graph().add({op::Update{place.view},
                              old.type,
                              old.space,
                              {broadcast_to(x, place.shape()), flat(old)},
                              old.storage});
  return {&node, place.view};
}

}  // namespace tvp
