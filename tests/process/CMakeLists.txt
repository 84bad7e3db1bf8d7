truevec_add_test(process_test footprint.cpp lifetime_test.cpp soak_test.cpp)
target_link_libraries(process_test PRIVATE truevec_test_support)
if(TRUEVEC_HAS_CUDA)
  target_compile_definitions(process_test PRIVATE TRUEVEC_HAS_CUDA)
  target_link_libraries(process_test PRIVATE CUDA::cudart_static)
  # It watches the free memory of the whole GPU.
  set_tests_properties(process_test PROPERTIES RUN_SERIAL TRUE)
endif()

truevec_add_test(allocation_test allocation_test.cpp)
target_link_libraries(allocation_test PRIVATE truevec_test_support)
