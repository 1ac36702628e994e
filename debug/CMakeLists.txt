tvp_library(tvp_debug
  SOURCES
    console.cpp
    descriptions.cpp
    event_log.cpp
    gdb/connection.cpp
    gdb/core_state.cpp
    gdb/gdb_packets.cpp
    gdb/gdb_server.cpp
    hazards/hazard_checker.cpp
    hazards/shadow_memory.cpp
    instruments.cpp
    memory_access.cpp
    semihosting.cpp
    tohost.cpp
  USES tvp_isa tvp_program tvp_tpu)
