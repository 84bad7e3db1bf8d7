truevec_add_test(core_test first_pass_test.cpp pipeline_test.cpp simd_test.cpp)
target_link_libraries(core_test PRIVATE truevec_group_support)

find_package(Boost REQUIRED CONFIG)
truevec_add_test(group_bounds_test chunk_bounds_test.cpp group_bounds_test.cpp residues_test.cpp)
target_link_libraries(group_bounds_test PRIVATE truevec_group_support Boost::headers)
