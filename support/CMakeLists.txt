tvp_library(tvp_support
  FOLDERS .
  USES absl::inlined_vector fmt::fmt
  HIDES ${CSV_LIBRARY})
