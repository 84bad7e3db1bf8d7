truevec_add_test(io_test
  file_test.cpp layout_test.cpp missing_test.cpp npy_test.cpp text_test.cpp tiling_test.cpp)
target_link_libraries(io_test PRIVATE truevec_io)
