add_executable(sample_lab sample_lab.cpp)
target_link_libraries(sample_lab PRIVATE truevec::lab)
target_compile_options(sample_lab PRIVATE -Wall -Wextra -Wpedantic)
set_target_properties(sample_lab PROPERTIES
  CXX_STANDARD 11
  COMPILE_WARNING_AS_ERROR ${TRUEVEC_WARNINGS_AS_ERRORS}
  RUNTIME_OUTPUT_DIRECTORY ${truevec_BINARY_DIR}/bin)

truevec_add_test(lab_test library_test.cpp programs_test.cpp)
target_link_libraries(lab_test PRIVATE truevec::truevec)
add_dependencies(lab_test sample_lab truevec_cli VectorAdd StreamVectorAdd ListReduction)
if(TRUEVEC_HAS_CUDA)
  add_dependencies(lab_test streams_lab)
endif()
