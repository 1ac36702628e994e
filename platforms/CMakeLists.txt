file(GLOB preset_files CONFIGURE_DEPENDS presets/*.yaml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${preset_files})
foreach(file IN LISTS preset_files)
  cmake_path(GET file STEM name)
  file(READ ${file} text)
  string(APPEND preset_entries "{\"${name}\", R\"yaml(${text})yaml\"},\n")
endforeach()
configure_file(presets.cpp.in presets.cpp @ONLY)

tvp_library(tvp_platforms
  FOLDERS .
  SOURCES ${CMAKE_CURRENT_BINARY_DIR}/presets.cpp
  USES tvp_program tvp_network yaml-cpp
  HIDES tvp_tpu PkgConfig::Inih)
