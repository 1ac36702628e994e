# Runs while a wheel is packed. Copies the libraries that `program` loads, and the licences of their
# Debian packages and of `packages`.
set(folder $ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/tensorvp)

# The manylinux standard expects those that are excluded on every system.
file(GET_RUNTIME_DEPENDENCIES EXECUTABLES ${program} RESOLVED_DEPENDENCIES_VAR libraries
  PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread|gcc_s|stdc\\+\\+|z)\\.so")
file(MAKE_DIRECTORY ${folder}/lib ${folder}/licences)
foreach(library IN LISTS libraries)
  cmake_path(GET library FILENAME name)
  file(REAL_PATH ${library} file)
  file(COPY_FILE ${file} ${folder}/lib/${name})
  # Debian lists some files under /lib and some under /usr/lib, which are one folder.
  string(REGEX REPLACE "^/usr/" "/" pattern ${file})
  execute_process(COMMAND dpkg-query --search *${pattern} OUTPUT_VARIABLE owner ERROR_QUIET)
  if(owner MATCHES "^([^:,]+)")
    list(APPEND packages ${CMAKE_MATCH_1})
  else()
    message(WARNING "${file} is from no Debian package: add its licence before you share this wheel")
  endif()
endforeach()

set(notice "The program is built with these packages, and lib has unmodified copies of their shared libraries,
which you may replace. Each licence is in this folder. `apt-get source NAME=VERSION` fetches a source.\n\n")
list(REMOVE_DUPLICATES packages)
foreach(package IN LISTS packages)
  execute_process(COMMAND dpkg-query --show "--showformat=\${source:Package}=\${source:Version}\n" ${package}
    OUTPUT_VARIABLE source ERROR_QUIET)
  string(APPEND notice "${package}: ${source}")
  set(copyright /usr/share/doc/${package}/copyright)
  if(NOT EXISTS ${copyright})
    message(WARNING "${copyright} is missing: add that licence before you share this wheel")
    continue()
  endif()
  file(COPY_FILE ${copyright} ${folder}/licences/${package}.copyright)
endforeach()
file(WRITE ${folder}/licences/NOTICE "${notice}")

# The copyright files refer to these for the full texts.
file(GLOB texts /usr/share/common-licenses/Apache-* /usr/share/common-licenses/Artistic /usr/share/common-licenses/*GPL-*)
file(COPY ${texts} DESTINATION ${folder}/licences)
