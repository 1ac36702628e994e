find_package(GTest REQUIRED)
include(GoogleTest)

add_executable(unit_tests
  common/storage_test.cpp
  memory/timing_test.cpp
  numerics/scalar_rules_test.cpp
  numerics/simd_test.cpp
  protocol/bulk_test.cpp
  protocol/phase_checker_test.cpp
  protocol/target_audit.cpp
  protocol/target_audit_test.cpp
  protocol/targets_test.cpp
  test_main.cpp
  tpu/array_schedule_test.cpp
  tpu/commands_test.cpp)
target_link_libraries(unit_tests PRIVATE tvp_platforms tvp_tpu PkgConfig::Highway GTest::gmock)
# The tests' own code is not worth the time that optimising it takes.
target_compile_options(unit_tests PRIVATE -O0)
gtest_discover_tests(unit_tests NO_PRETTY_VALUES PROPERTIES TIMEOUT 120)
