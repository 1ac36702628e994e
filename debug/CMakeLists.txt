tvp_library(tvp_debug
  FOLDERS . gdb hazards
  USES tvp_isa tvp_program tvp_tpu)
