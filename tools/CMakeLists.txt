file(GLOB page_files CONFIGURE_DEPENDS report/page/*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page_files})
foreach(file IN LISTS page_files)
  cmake_path(GET file FILENAME name)
  file(READ ${file} text)
  string(APPEND page_entries "{\"${name}\", R\"page(${text})page\"},\n")
endforeach()
configure_file(report/page_parts.cpp.in page_parts.cpp @ONLY)

tvp_library(tvp_tools
  FOLDERS memory network pod report sweep validate
  SOURCES ${CMAKE_CURRENT_BINARY_DIR}/page_parts.cpp
  USES tvp_debug tvp_testbench tvp_workload)

set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/page_parts.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# The whole program but its design, which tvp_add_design() replaces.
tvp_sources_in(cli_sources cli)
add_library(tvp_cli OBJECT ${cli_sources})
set_target_properties(tvp_cli PROPERTIES UNITY_BUILD ${TVP_UNITY})
target_link_libraries(tvp_cli PUBLIC tvp_tools PRIVATE CLI11::CLI11)
target_compile_definitions(tvp_cli PRIVATE TVP_VERSION="${PROJECT_VERSION}")

add_executable(tensorvp $<TARGET_OBJECTS:tvp_design>)
target_link_libraries(tensorvp PRIVATE tvp_cli tvp_design)
install(TARGETS tensorvp)

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI QUIET COMPONENTS CXX)
if(MPI_FOUND)
  add_library(tvp_mpi MODULE sweep/mpi/mpi_module.cpp)
  target_include_directories(tvp_mpi PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(tvp_mpi PRIVATE MPI::MPI_CXX)
  set_target_properties(tvp_mpi PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/tensorvp INSTALL_RPATH_USE_LINK_PATH ON)
  add_dependencies(tensorvp tvp_mpi)
  install(TARGETS tvp_mpi DESTINATION lib/tensorvp)
endif()
