# Its checks compute in quadruple precision, which not every compiler has.
if(NOT CMAKE_Fortran_COMPILER_ID STREQUAL GNU)
  return()
endif()
add_executable(truevec_perf_fortran main.f90)
target_link_libraries(truevec_perf_fortran PRIVATE truevec::fortran)
target_compile_options(truevec_perf_fortran PRIVATE -std=f2018 -Wall -O3 ${native_flags})
set_target_properties(truevec_perf_fortran PROPERTIES
  LINKER_LANGUAGE Fortran CUDA_RUNTIME_LIBRARY None
  OUTPUT_NAME truevec-perf-fortran RUNTIME_OUTPUT_DIRECTORY ${truevec_BINARY_DIR}/bin)
