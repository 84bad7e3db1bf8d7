truevec_add_test(kokkos_test)
target_link_libraries(kokkos_test PRIVATE truevec::truevec)
truevec_kokkos_sources(kokkos_test lifetime_test.cpp view_test.cpp)
target_link_libraries(kokkos_test_kokkos PRIVATE GTest::gtest)

# On a GPU, operations_test and groups_test run these kernels.
if(NOT Kokkos_DEVICES MATCHES "CUDA|HIP|SYCL")
  add_library(kokkos_device_path STATIC)
  truevec_kokkos_sources(kokkos_device_path device_path.cpp)
  target_link_libraries(kokkos_device_path PUBLIC truevec::truevec)

  truevec_add_test(kokkos_device_path_test device_groups_test.cpp device_path_test.cpp)
  target_link_libraries(kokkos_device_path_test PRIVATE kokkos_device_path truevec_test_support)

  truevec_add_test(kokkos_device_path_groups_test
    device_path_table.cpp $<TARGET_OBJECTS:groups_test>)
  target_link_libraries(kokkos_device_path_groups_test
    PRIVATE kokkos_device_path truevec_group_support)

  truevec_add_test(kokkos_device_path_functions_test
    device_path_table.cpp $<TARGET_OBJECTS:functions_test>)
  target_link_libraries(kokkos_device_path_functions_test
    PRIVATE kokkos_device_path $<TARGET_PROPERTY:functions_test,LINK_LIBRARIES>)

  set_tests_properties(kokkos_device_path_groups_test kokkos_device_path_functions_test
    PROPERTIES ENVIRONMENT GTEST_FILTER=*/device_path)

  # Optimising would take longer than the tests run.
  set_property(SOURCE device_groups_test.cpp device_path.cpp device_path_test.cpp
    lifetime_test.cpp view_test.cpp PROPERTY COMPILE_OPTIONS -O0)
endif()
