tvp_library(tvp_data
  FOLDERS data
  USES tvp_numerics)

tvp_library(tvp_program
  FOLDERS program
  USES tvp_data
  HIDES nlohmann_json::nlohmann_json PkgConfig::Elf)

tvp_library(tvp_ir
  FOLDERS ir/scalar ir/tensor ir/kernel ir/task
  USES tvp_data)

tvp_library(tvp_passes
  FOLDERS passes passes/attention passes/fusion passes/in_place passes/partition
  USES tvp_ir)

tvp_library(tvp_tiling
  FOLDERS tpu/memory tpu/tiling
  USES tvp_ir)

tvp_library(tvp_compiler
  FOLDERS . tpu/lowering tpu/tasks tpu/collectives tpu/emit
  USES tvp_blocks tvp_network tvp_passes tvp_program tvp_tiling)

tvp_library(tvp_gpu_kernels
  FOLDERS gpu
  USES tvp_gpu)

tvp_library(tvp_onnx
  FOLDERS frontends/onnx frontends/onnx/operators frontends/onnx/padded_rules
  USES tvp_ir
  HIDES tvp_onnx_proto)

tvp_library(tvp_stablehlo
  FOLDERS frontends/stablehlo frontends/stablehlo/syntax frontends/stablehlo/operations
  USES tvp_ir tvp_program
  HIDES taocpp::pegtl)

tvp_library(tvp_frontends
  FOLDERS frontends/embedding frontends/gemm frontends/llm frontends/scalesim
  USES tvp_passes tvp_program
  HIDES nlohmann_json::nlohmann_json)

tvp_library(tvp_jobs
  FOLDERS jobs
  USES tvp_compiler tvp_frontends)
