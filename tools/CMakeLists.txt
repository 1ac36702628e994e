tvp_library(tvp_tools
  SOURCES
    report/progress_bar.cpp
    report/run_json.cpp
    report/run_report.cpp
    report/run_text.cpp
    report/table.cpp
    workload/inputs.cpp
    workload/npy.cpp
    workload/workload.cpp
  USES tvp_compiler tvp_onnx tvp_platforms tvp_program nlohmann_json::nlohmann_json)

add_executable(tensorvp
  cli/compile_command.cpp
  cli/deliver.cpp
  cli/list_commands.cpp
  cli/main.cpp
  cli/run_command.cpp)
target_link_libraries(tensorvp PRIVATE tvp_tools tvp_systemc CLI11::CLI11)
target_compile_definitions(tensorvp PRIVATE TVP_VERSION="${PROJECT_VERSION}")
install(TARGETS tensorvp)
