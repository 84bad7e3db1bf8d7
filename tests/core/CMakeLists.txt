truevec_add_test(core_test delaying_backend.cpp first_pass_test.cpp pipeline_test.cpp simd_test.cpp)
target_link_libraries(core_test PRIVATE truevec::truevec)
