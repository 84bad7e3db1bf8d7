# Not installed, so that the packages do not depend on one MPI.
add_executable(truevec_perf_mpi main.cpp)
truevec_target_defaults(truevec_perf_mpi)
target_link_libraries(truevec_perf_mpi PRIVATE truevec_perf_lib truevec::mpi)
set_target_properties(truevec_perf_mpi PROPERTIES
  OUTPUT_NAME truevec-perf-mpi
  RUNTIME_OUTPUT_DIRECTORY ${truevec_BINARY_DIR}/bin)
