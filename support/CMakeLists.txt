tvp_library(tvp_support SOURCES bytes.cpp files.cpp strided.cpp text.cpp USES fmt::fmt)
