file(GLOB page_files CONFIGURE_DEPENDS report/page/*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page_files})
foreach(file IN LISTS page_files)
  cmake_path(GET file FILENAME name)
  file(READ ${file} text)
  string(APPEND page_entries "{\"${name}\", R\"page(${text})page\"},\n")
endforeach()
configure_file(report/page_parts.cpp.in page_parts.cpp @ONLY)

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
    report/comparison.cpp
    report/cosim_report.cpp
    report/energy.cpp
    report/gpu_energy.cpp
    report/gpu_json.cpp
    report/gpu_text.cpp
    report/host_usage.cpp
    report/layers_csv.cpp
    report/llm_report.cpp
    report/memory_report.cpp
    report/page.cpp
    report/progress_bar.cpp
    report/run_json.cpp
    report/run_outputs.cpp
    report/run_report.cpp
    report/run_text.cpp
    report/slice_report.cpp
    report/sparse_report.cpp
    report/run_page.cpp
    report/sweep_report.cpp
    report/validation_report.cpp
    report/table.cpp
    report/timeline.cpp
    sweep/dispatch.cpp
    sweep/journal.cpp
    sweep/sweep_plan.cpp
    validate/measured_copies.cpp
    validate/measured_gpu.cpp
    validate/measured_kernels.cpp
    validate/measurement.cpp
    workload/dot_file.cpp
    workload/embedding_file.cpp
    workload/gpu_simulation.cpp
    workload/gpu_workload.cpp
    workload/inputs.cpp
    workload/job_file.cpp
    workload/kernel_arguments.cpp
    workload/kernel_job.cpp
    workload/kernel_names.cpp
    workload/llm_file.cpp
    workload/llm_workload.cpp
    workload/memory_files.cpp
    workload/npy.cpp
    workload/slice_options.cpp
    workload/topology_file.cpp
    workload/workload.cpp
    ${CMAKE_CURRENT_BINARY_DIR}/page_parts.cpp
  USES tvp_debug tvp_embedding tvp_gpu_kernels tvp_llm tvp_onnx tvp_platforms tvp_program tvp_testbench nlohmann_json::nlohmann_json)

set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/page_parts.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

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
  cli/mma_command.cpp
  cli/network_command.cpp
  cli/options.cpp
  cli/pod_command.cpp
  cli/run_command.cpp
  cli/run_cosim.cpp
  cli/run_debug.cpp
  cli/run_gpu.cpp
  cli/sweep_command.cpp
  cli/sweep_resume.cpp
  cli/validate_command.cpp)
set_target_properties(tvp_cli PROPERTIES UNITY_BUILD ${TVP_UNITY})
target_link_libraries(tvp_cli PUBLIC tvp_tools PRIVATE CLI11::CLI11)
target_compile_definitions(tvp_cli PRIVATE TVP_VERSION="${PROJECT_VERSION}")

add_executable(tensorvp $<TARGET_OBJECTS:tvp_design>)
target_link_libraries(tensorvp PRIVATE tvp_cli tvp_design)
install(TARGETS tensorvp)

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI QUIET COMPONENTS CXX)
if(MPI_FOUND)
  add_library(tvp_mpi MODULE sweep/mpi_module.cpp)
  target_include_directories(tvp_mpi PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(tvp_mpi PRIVATE MPI::MPI_CXX)
  set_target_properties(tvp_mpi PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/tensorvp INSTALL_RPATH_USE_LINK_PATH ON)
  add_dependencies(tensorvp tvp_mpi)
  install(TARGETS tvp_mpi DESTINATION lib/tensorvp)
endif()
