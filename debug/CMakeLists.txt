tvp_library(tvp_debug
  FOLDERS . gdb hazards inspect
  USES tvp_isa tvp_program tvp_tpu)
