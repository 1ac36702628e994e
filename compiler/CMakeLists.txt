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

tvp_library(tvp_compiler
  FOLDERS . passes tpu/tiling tpu/memory tpu/tasks tpu/collectives tpu/emit
  USES tvp_ir tvp_network tvp_program)

tvp_library(tvp_gpu_kernels
  FOLDERS gpu
  USES tvp_gpu)

tvp_library(tvp_onnx
  FOLDERS frontends/onnx frontends/onnx/operators
  USES tvp_ir
  HIDES tvp_onnx_proto)

tvp_library(tvp_embedding
  FOLDERS frontends/embedding
  USES tvp_compiler)

tvp_library(tvp_llm
  FOLDERS frontends/llm
  USES tvp_compiler
  HIDES nlohmann_json::nlohmann_json)
