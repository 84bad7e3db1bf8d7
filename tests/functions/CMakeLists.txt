truevec_add_test(functions_test functions_test.cpp)
target_link_libraries(functions_test PRIVATE truevec_test_support)

# A command of its own, since it takes minutes.
find_package(OpenMP REQUIRED COMPONENTS CXX)
add_executable(check_functions check_functions.cpp)
truevec_target_defaults(check_functions)
target_link_libraries(check_functions PRIVATE truevec::truevec OpenMP::OpenMP_CXX)
set_target_properties(check_functions PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${truevec_BINARY_DIR}/bin)
