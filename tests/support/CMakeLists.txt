find_package(Boost REQUIRED CONFIG)
find_package(OpenMP REQUIRED COMPONENTS CXX)

add_library(truevec_test_support STATIC
  calls.cpp checks.cpp data.cpp fixture.cpp group_oracle.cpp guarded.cpp oracle.cpp tables.cpp
  values.cpp)
truevec_target_defaults(truevec_test_support)
# The oracle's big integers need inlining in every kind of build.
set_source_files_properties(group_oracle.cpp oracle.cpp PROPERTIES COMPILE_OPTIONS -O1)
target_link_libraries(truevec_test_support
  PUBLIC truevec::truevec GTest::gtest OpenMP::OpenMP_CXX
  PRIVATE Boost::headers)
