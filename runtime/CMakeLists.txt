tvp_library(tvp_driver FOLDERS driver USES tvp_program tensorvp::systemc)

tvp_library(tvp_workload
  FOLDERS workload
  USES tvp_embedding tvp_gpu_kernels tvp_llm tvp_onnx tvp_platforms nlohmann_json::nlohmann_json
  HIDES PkgConfig::Zip)
