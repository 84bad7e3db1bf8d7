truevec_add_test(cli_test files_test.cpp operations_test.cpp options_test.cpp)
target_link_libraries(cli_test PRIVATE truevec::truevec)
add_dependencies(cli_test truevec_cli)
