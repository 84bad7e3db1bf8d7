truevec_add_test(cli_test
  axes_test.cpp files_test.cpp operations_test.cpp options_test.cpp pieces_test.cpp
  tables_test.cpp)
target_link_libraries(cli_test PRIVATE truevec_cli_jobs truevec_io)
add_dependencies(cli_test truevec_cli)
