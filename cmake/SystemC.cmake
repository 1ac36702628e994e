# Makes tensorvp::systemc, here and in projects that find the installed package. It takes SystemC's own
# CMake package if there is one, and otherwise asks pkg-config, which is all that Debian 12 offers.
if(NOT TARGET tensorvp::systemc)
  add_library(tensorvp::systemc INTERFACE IMPORTED)
  find_package(SystemCLanguage QUIET CONFIG)
  if(SystemCLanguage_FOUND)
    set(TVP_SYSTEMC_VERSION ${SystemCLanguage_VERSION})
    target_link_libraries(tensorvp::systemc INTERFACE SystemC::systemc)
  else()
    find_package(PkgConfig REQUIRED)
    pkg_check_modules(TvpSystemC REQUIRED IMPORTED_TARGET systemc)
    set(TVP_SYSTEMC_VERSION ${TvpSystemC_VERSION})
    target_link_libraries(tensorvp::systemc INTERFACE PkgConfig::TvpSystemC)
  endif()
  # The language version that SystemC was built with is part of a symbol checked at link time.
  set(TVP_SYSTEMC_CPLUSPLUS 201703L CACHE STRING "The value of __cplusplus that SystemC was built with")
  target_compile_definitions(tensorvp::systemc INTERFACE
    SC_CPLUSPLUS=${TVP_SYSTEMC_CPLUSPLUS} SC_INCLUDE_DYNAMIC_PROCESSES)
endif()
