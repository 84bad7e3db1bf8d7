set(TRUEVEC_PERF_NATIVE_FLAGS "-march=native" CACHE STRING
  "Compiler flags of the OpenMP loop that truevec-perf compares the cpu backend with")

find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)

# Timed code, and loops over whole arrays.
set(hot_sources
  accuracy.cpp host_site.cpp operation.cpp reference.cpp sequential.cpp report/recurrence.cpp)
# The rest arranges and prints. Optimising it would double the build time and gain nothing.
set(cold_sources
  arguments.cpp axis.cpp bench.cpp case.cpp chart.cpp ops.cpp output.cpp pipeline.cpp problem.cpp
  race.cpp scorecard.cpp site.cpp svg.cpp system.cpp table.cpp targets.cpp
  report/coalescing_part.cpp report/distance_part.cpp report/pages.cpp report/recurrence_part.cpp
  report/report.cpp report/vector_add_part.cpp)
if(TRUEVEC_HAS_CUDA)
  list(APPEND hot_sources
    cuda/cub_peer.cu cuda/cublas_peer.cpp cuda/device_site.cu cuda/host_methods.cpp
    cuda/overhead.cpp cuda/plain_kernels.cu cuda/teaching_kernels.cu)
  list(APPEND cold_sources cuda/host_targets.cpp)
endif()
set_property(SOURCE main.cpp ${cold_sources} PROPERTY COMPILE_OPTIONS -O0)

separate_arguments(native_flags NATIVE_COMMAND "${TRUEVEC_PERF_NATIVE_FLAGS}")
set_property(SOURCE native_loop.cpp PROPERTY COMPILE_OPTIONS -O3 -ffp-contract=fast ${native_flags})
set_property(SOURCE system.cpp PROPERTY COMPILE_DEFINITIONS
  TRUEVEC_PERF_COMPILER="${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION} $<CONFIG>"
  TRUEVEC_PERF_NATIVE_FLAGS="${TRUEVEC_PERF_NATIVE_FLAGS}")

# Everything but the command line, so that tests can reach it.
add_library(truevec_perf_lib STATIC ${hot_sources} ${cold_sources} native_loop.cpp)
truevec_target_defaults(truevec_perf_lib)
target_compile_definitions(truevec_perf_lib PUBLIC TRUEVEC_PERF_CUDA=$<BOOL:${TRUEVEC_HAS_CUDA}>)
target_link_libraries(truevec_perf_lib
  PUBLIC truevec::truevec
  PRIVATE nlohmann_json::nlohmann_json OpenMP::OpenMP_CXX)

truevec_add_program(truevec_perf truevec-perf main.cpp)
target_link_libraries(truevec_perf PRIVATE truevec_perf_lib CLI11::CLI11)

if(TRUEVEC_HAS_CUDA)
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
