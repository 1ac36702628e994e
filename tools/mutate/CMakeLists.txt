# mutate.py writes the netlist, which holds every mutant, and builds this as TVP_DESIGN.
tvp_add_design(mutants TOP systolic_array SOURCES ${PROJECT_BINARY_DIR}/mutants.v
  ADAPTER mutant_design.cpp VERILATOR_ARGS -Wno-lint -Wno-UNOPTFLAT -fno-inline)
