#include "support/input_error.h"
#include "testbench/design.h"

namespace tvp::cosim {

std::unique_ptr<Design> make_design(const Features& /*wanted*/) {
  throw InputError(
      "this build has no RTL, since it was made without Verilator. Install verilator and "
      "zlib1g-dev, and build "
      "with -DTVP_RTL=ON, as ./dev build does. mxu.model=tlm and --dump-vectors work without it");
}

}  // namespace tvp::cosim
