tvp_library(tvp_numerics
  SOURCES
    numerics/cell_rules.cpp
    numerics/integer_lanes.cpp
    numerics/lanes.cpp
    numerics/matrix_product.cpp
    numerics/reference_kernels.cpp
    numerics/simd_kernels.cpp
  USES tvp_support
  HIDES PkgConfig::Highway)
target_compile_options(tvp_numerics PRIVATE $<$<CONFIG:Release>:-O3>)

tvp_library(tvp_common
  SOURCES
    common/alarm.cpp
    common/bulk_initiator.cpp
    common/bulk_target.cpp
    common/bus.cpp
    common/crossbar.cpp
    common/register_file.cpp
    common/sparse_storage.cpp
    common/tile_data.cpp
  USES tvp_support tvp_systemc)

tvp_library(tvp_memory SOURCES memory/fast_hbm_timing.cpp memory/memory.cpp USES tvp_common)

tvp_library(tvp_tpu
  SOURCES
    tpu/chip.cpp
    tpu/command/command_unit.cpp
    tpu/command/issue_port.cpp
    tpu/command/sync_flags.cpp
    tpu/dma/dma_engine.cpp
    tpu/host_port.cpp
    tpu/mxu/array_schedule.cpp
    tpu/mxu/mxu_engine.cpp
    tpu/scalar/compressed.cpp
    tpu/scalar/hart.cpp
    tpu/scalar/scalar_core.cpp
    tpu/tensor_core.cpp
    tpu/vpu/vector_check.cpp
    tpu/vpu/vector_cost.cpp
    tpu/vpu/vector_evaluate.cpp
    tpu/vpu/vpu_engine.cpp
  USES tvp_memory tvp_numerics)
