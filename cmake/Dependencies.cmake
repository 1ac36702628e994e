find_package(PkgConfig REQUIRED)
find_package(absl REQUIRED)
find_package(fmt REQUIRED)
find_package(yaml-cpp REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(CLI11 REQUIRED)
find_package(Protobuf REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(Highway REQUIRED IMPORTED_TARGET libhwy)
pkg_check_modules(Elf REQUIRED IMPORTED_TARGET libelf)

include(${CMAKE_CURRENT_LIST_DIR}/SystemC.cmake)

# Only ONNX's protobuf classes: this version's checker refuses what today's exporters write.
find_library(ONNX_PROTO_LIBRARY onnx_proto REQUIRED)
add_library(tvp_onnx_proto INTERFACE)
target_link_libraries(tvp_onnx_proto INTERFACE ${ONNX_PROTO_LIBRARY} protobuf::libprotobuf)
target_compile_definitions(tvp_onnx_proto INTERFACE ONNX_NAMESPACE=onnx ONNX_ML=1)
