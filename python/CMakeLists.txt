# The package is plain Python, and starts the program that lies in its folder bin.
file(GLOB files CONFIGURE_DEPENDS tensorvp/*.py tensorvp/py.typed)
set(version_file ${CMAKE_CURRENT_BINARY_DIR}/VERSION)
file(CONFIGURE OUTPUT ${version_file} CONTENT ${PROJECT_VERSION})

# This folder's place in the build tree is the one to put on PYTHONPATH.
add_custom_command(OUTPUT tensorvp/VERSION
  COMMAND ${CMAKE_COMMAND} -E rm -rf tensorvp
  COMMAND ${CMAKE_COMMAND} -E make_directory tensorvp
  COMMAND ${CMAKE_COMMAND} -E create_symlink ../../bin tensorvp/bin
  COMMAND ${CMAKE_COMMAND} -E copy ${files} ${version_file} tensorvp
  DEPENDS ${files} ${version_file} VERBATIM)
add_custom_target(tvp_python ALL DEPENDS tensorvp/VERSION)
add_dependencies(tvp_python tensorvp)

if(SKBUILD)
  install(FILES ${files} ${version_file} DESTINATION tensorvp COMPONENT wheel)
  include(${PROJECT_SOURCE_DIR}/cmake/Wheel.cmake)
endif()
