truevec_add_test(functions_test functions_test.cpp pow_test.cpp random_test.cpp)
target_link_libraries(functions_test PRIVATE truevec_test_support)

find_library(TRUEVEC_MPFR_LIBRARY mpfr)
find_path(TRUEVEC_MPFR_HEADERS mpfr.h)
mark_as_advanced(TRUEVEC_MPFR_LIBRARY TRUEVEC_MPFR_HEADERS)
if(TRUEVEC_MPFR_LIBRARY AND TRUEVEC_MPFR_HEADERS)
  target_compile_definitions(functions_test PRIVATE TRUEVEC_HAS_MPFR)
  target_include_directories(functions_test SYSTEM PRIVATE ${TRUEVEC_MPFR_HEADERS})
  target_link_libraries(functions_test PRIVATE ${TRUEVEC_MPFR_LIBRARY})
endif()

# A command of its own, since it takes minutes.
add_executable(check_functions check_functions.cpp)
truevec_target_defaults(check_functions)
target_compile_options(check_functions PRIVATE -O3)
target_link_libraries(check_functions PRIVATE truevec_test_support)
set_target_properties(check_functions PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${truevec_BINARY_DIR}/bin)
