#pragma once

#include "compiler/ir/tensor/view.h"

// Views of views. In both functions, `outer` looks at an array that holds the positions of
// `inner.shape` in row-major order, and `inner` says where those positions lie in another array.
namespace tvp {

// Where the positions of `outer` lie in that other array. Returns nullopt if no strides can say so.
std::optional<View> composed(const View& outer, const View& inner);

// For each dimension of `outer`, the pieces into which to split it, outermost first, so that none
// of them runs over the end of a dimension of `inner`. That is what composed() usually lacks.
std::vector<Shape> pieces_for_composing(const View& outer, const View& inner);

}  // namespace tvp
