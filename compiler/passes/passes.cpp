#include "compiler/passes/passes.h"

namespace tvp {

void run_tensor_passes(Module& module, const std::function<void(std::string_view)>& after_each) {
#define TVP_RUN_PASS(name) \
  name(module);            \
  after_each(#name);
  TVP_TENSOR_PASSES(TVP_RUN_PASS)
#undef TVP_RUN_PASS
}

}  // namespace tvp
