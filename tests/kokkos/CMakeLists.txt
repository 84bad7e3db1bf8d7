truevec_add_test(kokkos_test)
target_link_libraries(kokkos_test PRIVATE truevec::truevec)
truevec_kokkos_sources(kokkos_test lifetime_test.cpp view_test.cpp)
target_link_libraries(kokkos_test_kokkos PRIVATE GTest::gtest)

# On a GPU, operations_test runs these kernels.
if(NOT Kokkos_DEVICES MATCHES "CUDA|HIP|SYCL")
  truevec_add_test(kokkos_device_path_test device_groups_test.cpp device_path_test.cpp)
  target_link_libraries(kokkos_device_path_test PRIVATE truevec_test_support)
  truevec_kokkos_sources(kokkos_device_path_test device_path.cpp)
  # Optimising would take longer than the tests run.
  set_property(SOURCE device_groups_test.cpp device_path.cpp device_path_test.cpp
    lifetime_test.cpp view_test.cpp PROPERTY COMPILE_OPTIONS -O0)
endif()
