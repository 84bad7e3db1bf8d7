truevec_add_test(kokkos_test)
target_link_libraries(kokkos_test PRIVATE truevec::truevec)
truevec_kokkos_sources(kokkos_test lifetime_test.cpp view_test.cpp)
target_link_libraries(kokkos_test_kokkos PRIVATE GTest::gtest)
