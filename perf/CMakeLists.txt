set(TRUEVEC_PERF_NATIVE_FLAGS "-march=native" CACHE STRING
  "Compiler flags of the OpenMP loop that truevec-perf compares the cpu backend with")

find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)

# Everything but the command line, so that tests can reach it.
add_library(truevec_perf_lib STATIC
  accuracy.cpp arguments.cpp bench.cpp case.cpp host_site.cpp native_loop.cpp operation.cpp ops.cpp
  output.cpp pipeline.cpp problem.cpp race.cpp reference.cpp scorecard.cpp sequential.cpp site.cpp
  system.cpp table.cpp targets.cpp)
truevec_target_defaults(truevec_perf_lib)
target_link_libraries(truevec_perf_lib
  PUBLIC truevec::truevec
  PRIVATE nlohmann_json::nlohmann_json OpenMP::OpenMP_CXX)

# Only these files hold loops over whole arrays or timed code; optimising the rest costs build time.
set(hot_sources
  accuracy.cpp host_site.cpp native_loop.cpp operation.cpp reference.cpp sequential.cpp)

separate_arguments(native_flags NATIVE_COMMAND "${TRUEVEC_PERF_NATIVE_FLAGS}")
set_source_files_properties(native_loop.cpp PROPERTIES
  COMPILE_OPTIONS "-O3;-ffp-contract=fast;${native_flags}")
set_property(SOURCE system.cpp PROPERTY COMPILE_DEFINITIONS
  TRUEVEC_PERF_COMPILER="${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION} $<CONFIG>"
  TRUEVEC_PERF_NATIVE_FLAGS="${TRUEVEC_PERF_NATIVE_FLAGS}")

truevec_add_program(truevec_perf truevec-perf main.cpp)
target_link_libraries(truevec_perf PRIVATE truevec_perf_lib CLI11::CLI11)

get_target_property(cold_sources truevec_perf_lib SOURCES)
list(REMOVE_ITEM cold_sources ${hot_sources})
set_property(SOURCE main.cpp ${cold_sources} PROPERTY COMPILE_OPTIONS -O0)

if(TRUEVEC_HAS_CUDA)
  target_sources(truevec_perf_lib PRIVATE
    cuda/cub_peer.cu cuda/cublas_peer.cpp cuda/device_site.cu cuda/host_methods.cpp
    cuda/host_targets.cpp cuda/overhead.cpp cuda/plain_kernels.cu)
  set_property(SOURCE cuda/host_targets.cpp PROPERTY COMPILE_OPTIONS -O0)
  target_compile_definitions(truevec_perf_lib PRIVATE TRUEVEC_PERF_CUDA)
  target_link_libraries(truevec_perf_lib PRIVATE CUDA::cudart_static ${CMAKE_DL_LIBS})
  # Where cuBLAS is loaded from.
  set_property(TARGET truevec_perf APPEND PROPERTY BUILD_RPATH ${CUDAToolkit_LIBRARY_DIR})
  set_property(TARGET truevec_perf APPEND PROPERTY INSTALL_RPATH ${CUDAToolkit_LIBRARY_DIR})
endif()

if(TRUEVEC_HAS_KOKKOS)
  truevec_kokkos_sources(truevec_perf_lib kokkos_peer.cpp)
  target_compile_definitions(truevec_perf_lib PRIVATE TRUEVEC_PERF_KOKKOS)
endif()

if(TARGET truevec::mpi)
  add_subdirectory(mpi)
endif()
