find_package(nlohmann_json REQUIRED)

truevec_add_test(perf_test checks_test.cpp commands_test.cpp presentation_test.cpp)
target_link_libraries(perf_test PRIVATE truevec_perf_lib nlohmann_json::nlohmann_json)
target_compile_options(perf_test PRIVATE -O0)
add_dependencies(perf_test truevec_perf)

add_test(NAME perf_terms COMMAND truevec_perf_terms 40000)
if(TARGET truevec_perf_fortran)
  add_test(NAME perf_fortran COMMAND truevec_perf_fortran 1)
endif()
