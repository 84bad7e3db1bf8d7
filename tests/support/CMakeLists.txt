find_package(Boost REQUIRED CONFIG)
find_package(OpenMP REQUIRED COMPONENTS CXX)

add_library(truevec_test_support STATIC
  calls.cpp checks.cpp data.cpp fixture.cpp guarded.cpp oracle.cpp values.cpp)
truevec_target_defaults(truevec_test_support)
target_link_libraries(truevec_test_support
  PUBLIC truevec::truevec GTest::gtest OpenMP::OpenMP_CXX
  PRIVATE Boost::headers)
