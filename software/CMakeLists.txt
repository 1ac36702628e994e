tvp_library(tvp_graph
  FOLDERS graph
  USES tvp_numerics)

tvp_library(tvp_compiler
  FOLDERS collectives compiler
  USES tvp_graph tvp_network)

tvp_library(tvp_embedding
  FOLDERS embedding
  USES tvp_compiler)

tvp_library(tvp_driver FOLDERS driver USES tvp_graph tensorvp::systemc)

tvp_library(tvp_onnx
  FOLDERS onnx onnx/operators
  USES tvp_graph
  HIDES tvp_onnx_proto)

tvp_library(tvp_program
  FOLDERS program
  USES tvp_graph
  HIDES nlohmann_json::nlohmann_json PkgConfig::Elf)

add_subdirectory(sdk)

tvp_library(tvp_gpu_kernels
  FOLDERS gpu
  USES tvp_gpu)

tvp_library(tvp_llm
  FOLDERS llm
  USES tvp_compiler
  HIDES nlohmann_json::nlohmann_json)
