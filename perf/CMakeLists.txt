set(TRUEVEC_PERF_NATIVE_FLAGS "-march=native" CACHE STRING
  "Compiler flags of the OpenMP loop that truevec-perf compares the cpu backend with")

find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)

# Timed code, and loops over whole arrays.
set(hot_sources
  harness/operation.cpp harness/reference.cpp harness/site.cpp peers/cpu_loops.cpp
  peers/native_loop.cpp report/recurrence.cpp)
# The rest arranges and prints.
set(cold_sources
  arguments.cpp
  harness/bench.cpp harness/case.cpp harness/problem.cpp harness/race.cpp
  output/axis.cpp output/chart.cpp output/document.cpp output/table.cpp
  report/coalescing_part.cpp report/distance_part.cpp report/pages.cpp report/recurrence_part.cpp
  report/report.cpp report/vector_add_part.cpp
  tables/accuracy.cpp tables/ops.cpp tables/pipeline.cpp tables/system.cpp
  targets/scorecard.cpp targets/targets.cpp)
if(TRUEVEC_HAS_CUDA)
  list(APPEND hot_sources
    harness/device_site.cu peers/cub.cu peers/cublas.cpp peers/host_methods.cpp peers/per_thread.cu
    report/teaching_kernels.cu targets/overhead.cpp)
  list(APPEND cold_sources targets/host_arrays.cpp)
endif()

separate_arguments(native_flags NATIVE_COMMAND "${TRUEVEC_PERF_NATIVE_FLAGS}")
set_property(SOURCE peers/native_loop.cpp
  PROPERTY COMPILE_OPTIONS -O3 -ffp-contract=fast ${native_flags})
set_property(SOURCE main.cpp PROPERTY COMPILE_OPTIONS -O0)
set(features
  TRUEVEC_PERF_CUDA=$<BOOL:${TRUEVEC_HAS_CUDA}> TRUEVEC_PERF_KOKKOS=$<BOOL:${TRUEVEC_HAS_KOKKOS}>)
add_compile_definitions(${features})

# Cold code compiles unoptimised and as one unit, since most of its cost is the standard headers.
# The second target is never built: it gives clang-tidy and editors a command for each file.
add_library(truevec_perf_cold OBJECT ${cold_sources})
set_target_properties(truevec_perf_cold PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
add_library(truevec_perf_cold_files OBJECT EXCLUDE_FROM_ALL ${cold_sources})
foreach(target truevec_perf_cold truevec_perf_cold_files)
  truevec_target_defaults(${target})
  target_compile_options(${target} PRIVATE -O0)
  target_compile_definitions(${target} PRIVATE
    TRUEVEC_PERF_COMPILER="${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION} $<CONFIG>"
    TRUEVEC_PERF_NATIVE_FLAGS="${TRUEVEC_PERF_NATIVE_FLAGS}")
  target_link_libraries(${target} PRIVATE truevec::truevec nlohmann_json::nlohmann_json)
endforeach()

# Everything but the command line, so that tests can reach it.
add_library(truevec_perf_lib STATIC ${hot_sources} $<TARGET_OBJECTS:truevec_perf_cold>)
truevec_target_defaults(truevec_perf_lib)
target_compile_definitions(truevec_perf_lib INTERFACE ${features})
target_link_libraries(truevec_perf_lib PUBLIC truevec::truevec PRIVATE truevec_io OpenMP::OpenMP_CXX)

truevec_add_program(truevec_perf truevec-perf main.cpp)
target_link_libraries(truevec_perf PRIVATE truevec_perf_lib CLI11::CLI11)

if(TRUEVEC_HAS_CUDA)
  target_link_libraries(truevec_perf_lib PRIVATE CUDA::cudart_static ${CMAKE_DL_LIBS})
  # Where cuBLAS is loaded from.
  set_property(TARGET truevec_perf APPEND PROPERTY BUILD_RPATH ${CUDAToolkit_LIBRARY_DIR})
  set_property(TARGET truevec_perf APPEND PROPERTY INSTALL_RPATH ${CUDAToolkit_LIBRARY_DIR})
endif()

if(TRUEVEC_HAS_KOKKOS)
  truevec_kokkos_sources(truevec_perf_lib peers/kokkos.cpp)
endif()

if(TARGET truevec::mpi)
  add_subdirectory(mpi)
endif()

add_executable(truevec_perf_terms terms/main.cpp)
truevec_target_defaults(truevec_perf_terms)
target_link_libraries(truevec_perf_terms PRIVATE truevec_perf_lib OpenMP::OpenMP_CXX)
set_target_properties(truevec_perf_terms PROPERTIES LINKER_LANGUAGE CXX CUDA_RUNTIME_LIBRARY None
  OUTPUT_NAME truevec-perf-terms RUNTIME_OUTPUT_DIRECTORY ${truevec_BINARY_DIR}/bin)
set_property(SOURCE terms/main.cpp PROPERTY COMPILE_OPTIONS -O3 ${native_flags})
if("cuda" IN_LIST TRUEVEC_ENABLED_BACKENDS)
  target_sources(truevec_perf_terms PRIVATE terms/device.cu)
  target_compile_definitions(truevec_perf_terms PRIVATE TRUEVEC_PERF_DEVICE_TERMS)
endif()

if(TARGET truevec::fortran)
  add_subdirectory(fortran)
endif()
