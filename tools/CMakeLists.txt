tvp_library(tvp_tools
  SOURCES
    memory/campaign.cpp
    memory/patterns.cpp
    memory/player.cpp
    memory/trace_reader.cpp
    network/gpcnet.cpp
    network/synthetic_traffic.cpp
    pod/placement.cpp
    pod/pod_plan.cpp
    pod/scheduler.cpp
    report/cosim_report.cpp
    report/host_usage.cpp
    report/memory_report.cpp
    report/progress_bar.cpp
    report/run_json.cpp
    report/run_report.cpp
    report/run_text.cpp
    report/slice_report.cpp
    report/sparse_report.cpp
    report/table.cpp
    workload/inputs.cpp
    workload/job_file.cpp
    workload/memory_files.cpp
    workload/npy.cpp
    workload/slice_options.cpp
    workload/workload.cpp
  USES tvp_debug tvp_embedding tvp_onnx tvp_platforms tvp_program tvp_testbench nlohmann_json::nlohmann_json)

# The whole program but its design, which tvp_add_design() replaces.
add_library(tvp_cli OBJECT
  cli/campaign_command.cpp
  cli/compile_command.cpp
  cli/cosim_command.cpp
  cli/cosim_options.cpp
  cli/deliver.cpp
  cli/list_commands.cpp
  cli/main.cpp
  cli/memory_command.cpp
  cli/network_command.cpp
  cli/pod_command.cpp
  cli/run_command.cpp
  cli/run_cosim.cpp
  cli/run_debug.cpp)
set_target_properties(tvp_cli PROPERTIES UNITY_BUILD ${TVP_UNITY})
target_link_libraries(tvp_cli PUBLIC tvp_tools PRIVATE CLI11::CLI11)
target_compile_definitions(tvp_cli PRIVATE TVP_VERSION="${PROJECT_VERSION}")

add_executable(tensorvp $<TARGET_OBJECTS:tvp_design>)
target_link_libraries(tensorvp PRIVATE tvp_cli tvp_design)
install(TARGETS tensorvp)
