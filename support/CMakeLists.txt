tvp_library(tvp_support
  SOURCES bytes.cpp csv.cpp files.cpp forked_jobs.cpp line_reader.cpp output_files.cpp strided.cpp text.cpp
  USES absl::inlined_vector fmt::fmt)
