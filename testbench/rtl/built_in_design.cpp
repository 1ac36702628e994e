#include <Varray.h>

#include "support/arithmetic.h"
#include "support/input_error.h"
#include "testbench/rtl/composed_array.h"
#include "testbench/rtl/flat_array.h"

namespace tvp::cosim {

constexpr Features kSingleTile = {.rows = 4, .cols = 4, .lanes = 2};  // as Varray is built

std::unique_ptr<Design> make_design(const Features& wanted) {
  if (wanted.rows == 0 || (wanted.rows == kSingleTile.rows && wanted.cols == kSingleTile.cols &&
                           wanted.lanes <= kSingleTile.lanes))
    return std::make_unique<FlatArray<Varray>>(kSingleTile);
  require(wanted.rows % kTileSide == 0 && wanted.cols % kTileSide == 0,
          "the RTL is composed of {0}x{0} tiles, so it cannot be {1}x{2}; mxu.rows and mxu.cols "
          "must be multiples of {0}, "
          "such as {3} and {4}, or run with mxu.model=tlm",
          kTileSide, wanted.rows, wanted.cols, round_up(wanted.rows, kTileSide),
          round_up(wanted.cols, kTileSide));
  return std::make_unique<ComposedArray>(wanted);
}

}  // namespace tvp::cosim
