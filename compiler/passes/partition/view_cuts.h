#pragma once

#include <optional>

#include "compiler/ir/tensor/view.h"

// A shared array's flat elements go to `ways` ranks in turn, a block at a time. These find what
// that means for a view of it.

namespace tvp {

// Along `dim`, runs of so many positions go to the ranks in turn.
struct Cut {
  int dim;
  std::int64_t run;

  bool operator==(const Cut&) const = default;
};

// Returns nullopt unless each rank has the same part of the view, along one dimension.
std::optional<Cut> cut_of(const View& view, std::int64_t block, std::int64_t ways);
// Whether a view with that cut keeps it for every run-time shift and size that an array of so many
// `elements` allows.
bool holds_at_run_time(const View& view, const Cut& cut, std::int64_t block, std::int64_t elements);
// One rank's positions, as a view of its own elements.
View local_view(View view, const Cut& cut, std::int64_t block, std::int64_t ways);

}  // namespace tvp
