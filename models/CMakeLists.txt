tvp_library(tvp_numerics
  SOURCES
    numerics/cell_rules.cpp
    numerics/integer_lanes.cpp
    numerics/lanes.cpp
    numerics/matrix_product.cpp
    numerics/reference_kernels.cpp
    numerics/simd_kernels.cpp
    numerics/simd_tensor_dot.cpp
    numerics/small_floats.cpp
    numerics/tensor_dot.cpp
  USES tvp_support
  HIDES PkgConfig::Highway)
# Highway includes these files again for each instruction set.
set_source_files_properties(numerics/simd_kernels.cpp numerics/simd_tensor_dot.cpp
  gpu/lanes/simd_lanes.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_compile_options(tvp_numerics PRIVATE $<$<CONFIG:Release>:-O3>)

tvp_library(tvp_isa SOURCES isa/layouts.cpp USES tvp_support)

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
  USES tvp_support tensorvp::systemc)

# Without SystemC: a channel keeps its own time.
tvp_library(tvp_dram
  SOURCES
    memory/dram/address_map.cpp
    memory/dram/bank_states.cpp
    memory/dram/config_rules.cpp
    memory/dram/controller.cpp
    memory/dram/dram_channel.cpp
    memory/dram/dram_timing.cpp
    memory/dram/protocol_checker.cpp
    memory/dram/request_queues.cpp
  USES tvp_support)

tvp_library(tvp_memory
  SOURCES
    memory/detailed_hbm_timing.cpp
    memory/ecc/ecc_unit.cpp
    memory/ecc/fault_overlay.cpp
    memory/ecc/fault_schedule.cpp
    memory/ecc/secded.cpp
    memory/fast_hbm_timing.cpp
    memory/hbm.cpp
    memory/hbm_timing.cpp
    memory/memory.cpp
  USES tvp_common tvp_dram)

# Without SystemC: a network keeps its own time.
tvp_library(tvp_network
  SOURCES
    fabric/awg_switch.cpp
    fabric/flow_network.cpp
    fabric/lattice.cpp
    fabric/link_errors.cpp
    fabric/network.cpp
    fabric/optical_pod.cpp
    fabric/packet_network.cpp
    fabric/router.cpp
    fabric/routing.cpp
    fabric/topology.cpp
  USES tvp_support
  HIDES ZLIB::ZLIB)

tvp_library(tvp_fabric SOURCES fabric/fabric.cpp fabric/routed_bus.cpp USES tvp_common tvp_network)

tvp_library(tvp_tpu
  SOURCES
    tpu/board/board.cpp
    tpu/board/clint.cpp
    tpu/board/plic.cpp
    tpu/board/uart.cpp
    tpu/chip.cpp
    tpu/command/command_unit.cpp
    tpu/command/issue_port.cpp
    tpu/command/sync_flags.cpp
    tpu/core_registers.cpp
    tpu/dma/dma_engine.cpp
    tpu/ecc_registers.cpp
    tpu/host/host_dma.cpp
    tpu/host/host_port.cpp
    tpu/mxu/array_schedule.cpp
    tpu/mxu/mxu_engine.cpp
    tpu/scalar/compressed.cpp
    tpu/scalar/control_registers.cpp
    tpu/scalar/decoder.cpp
    tpu/scalar/hart.cpp
    tpu/scalar/scalar_core.cpp
    tpu/scalar/trap.cpp
    tpu/sparsecore/id_sorter.cpp
    tpu/sparsecore/list_reader.cpp
    tpu/sparsecore/round_planner.cpp
    tpu/sparsecore/row_math.cpp
    tpu/sparsecore/segments.cpp
    tpu/sparsecore/sparse_engine.cpp
    tpu/sparsecore/tile_pipeline.cpp
    tpu/tensor_core.cpp
    tpu/vpu/vector_check.cpp
    tpu/vpu/vector_cost.cpp
    tpu/vpu/vector_evaluate.cpp
    tpu/vpu/vpu_engine.cpp
  USES tvp_fabric tvp_memory tvp_numerics)
set_source_files_properties(tpu/sparsecore/row_math.cpp PROPERTIES
  COMPILE_OPTIONS "$<$<CONFIG:Release>:-O3>;-fno-math-errno")

# Without SystemC: PTX, and what its instructions compute.
tvp_library(tvp_ptx
  SOURCES
    gpu/lanes/integer_operations.cpp
    gpu/lanes/lane_functions.cpp
    gpu/lanes/operation.cpp
    gpu/lanes/real_operations.cpp
    gpu/lanes/simd_lanes.cpp
    gpu/ptx/control_flow.cpp
    gpu/ptx/kernel.cpp
    gpu/ptx/lexer.cpp
    gpu/ptx/lower_arithmetic.cpp
    gpu/ptx/lower_control.cpp
    gpu/ptx/lower_matrix.cpp
    gpu/ptx/lower_memory.cpp
    gpu/ptx/lowering.cpp
    gpu/ptx/module_image.cpp
    gpu/ptx/parser.cpp
    gpu/ptx/registers.cpp
    gpu/ptx/schedule.cpp
    gpu/ptx/timing.cpp
    gpu/tensor/matrix_layouts.cpp
    gpu/tensor/tensor_core.cpp
  USES tvp_numerics
  HIDES PkgConfig::Highway)
set_source_files_properties(gpu/lanes/simd_lanes.cpp
  PROPERTIES COMPILE_OPTIONS "-fno-math-errno;-fno-trapping-math")

tvp_library(tvp_gpu
  SOURCES
    gpu/gpu.cpp
    gpu/launch.cpp
    gpu/memory/compression.cpp
    gpu/memory/dram_port.cpp
    gpu/memory/l2_cache.cpp
    gpu/memory/sram.cpp
    gpu/memory/unified_memory.cpp
    gpu/sm/access.cpp
    gpu/sm/load_store_unit.cpp
    gpu/sm/paths.cpp
    gpu/sm/sm.cpp
    gpu/sm/sm_control.cpp
    gpu/sm/sm_memory.cpp
    gpu/sm/watchdog.cpp
  USES tvp_memory tvp_ptx)
