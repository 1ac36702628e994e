tvp_library(tvp_support SOURCES files.cpp strided.cpp text.cpp USES fmt::fmt)
