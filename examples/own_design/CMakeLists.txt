set(sources handshake_array.sv wide_fma.sv)
tvp_add_design(buggy_array TOP handshake_array SOURCES ${sources} ADAPTER adapter.cpp)
tvp_add_design(fixed_array TOP handshake_array SOURCES ${sources} ADAPTER adapter.cpp
  VERILATOR_ARGS -GStickyBits=512)
