find_package(PkgConfig REQUIRED)
find_package(fmt REQUIRED)
find_package(yaml-cpp REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(CLI11 REQUIRED)
find_package(Protobuf REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(Highway REQUIRED IMPORTED_TARGET libhwy)
pkg_check_modules(Elf REQUIRED IMPORTED_TARGET libelf)
pkg_check_modules(SystemC REQUIRED IMPORTED_TARGET systemc)

# Debian builds SystemC as C++17, and the language version is part of a symbol checked at link time.
add_library(tvp_systemc INTERFACE)
target_link_libraries(tvp_systemc INTERFACE PkgConfig::SystemC)
target_compile_definitions(tvp_systemc INTERFACE SC_CPLUSPLUS=201703L SC_INCLUDE_DYNAMIC_PROCESSES)

# Only ONNX's protobuf classes: this version's checker refuses what today's exporters write.
find_library(ONNX_PROTO_LIBRARY onnx_proto REQUIRED)
add_library(tvp_onnx_proto INTERFACE)
target_link_libraries(tvp_onnx_proto INTERFACE ${ONNX_PROTO_LIBRARY} protobuf::libprotobuf)
target_compile_definitions(tvp_onnx_proto INTERFACE ONNX_NAMESPACE=onnx ONNX_ML=1)
