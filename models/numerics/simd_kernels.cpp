#include "models/numerics/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "models/numerics/simd_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

// Where MulAdd rounds twice, or vectors have no fixed size, the reference stands in.
#undef TVP_TARGET_IS_EXACT
#define TVP_TARGET_IS_EXACT \
  (HWY_ARCH_X86 ? HWY_TARGET <= HWY_AVX2 : HWY_ARCH_ARM_A64 && HWY_TARGET == HWY_NEON)

#if TVP_TARGET_IS_EXACT
#include "models/numerics/simd_product-inl.h"
#endif

namespace tvp::HWY_NAMESPACE {

const Kernels* target_kernels() {
#if TVP_TARGET_IS_EXACT
  static const Kernels table = {
      .name = hwy::TargetName(HWY_TARGET),
      .widen_bf16 = widen_bf16,
      .narrow_bf16_saturating = narrow_bf16_saturating,
      .canonicalise = canonicalise,
      .fill = fill,
      .select = select,
      .compare = compare,
      .map = map,
      .reduce = reduce,
      .multiply_add = multiply_add,
  };
  return &table;
#else
  return &reference_kernels();
#endif
}

}  // namespace tvp::HWY_NAMESPACE

#if HWY_ONCE
namespace tvp {

HWY_EXPORT(target_kernels);

const Kernels& kernels() { return *HWY_DYNAMIC_DISPATCH(target_kernels)(); }

}  // namespace tvp
#endif
