find_package(OpenMP REQUIRED COMPONENTS CXX)
# A target of its own has the same commands beside any other backends, which a compiler cache needs.
add_library(truevec_cpu OBJECT
  cpu/backend.cpp cpu/openmp_threads.cpp cpu/operands.cpp
  cpu/map/functions.cpp cpu/map/map.cpp cpu/map/steps.cpp cpu/map/random.cpp
  cpu/map/training.cpp
  cpu/matmul/gemm.cpp cpu/matmul/panels.cpp cpu/matmul/sparse.cpp cpu/matmul/tile.cpp
  cpu/reduce/band_sums.cpp cpu/reduce/bounded_reduce.cpp cpu/reduce/bounded_sums.cpp
  cpu/reduce/extremes.cpp cpu/reduce/feed.cpp cpu/reduce/infinite_terms.cpp
  cpu/reduce/integer_sums.cpp cpu/reduce/line_sums.cpp cpu/reduce/shifted_moments.cpp
  cpu/reduce/output_tiles.cpp cpu/reduce/own_terms.cpp cpu/reduce/pair_adder.cpp
  cpu/reduce/reduce.cpp cpu/reduce/scattered_sums.cpp cpu/reduce/vector.cpp
  cpu/reduce/wide_sums.cpp cpu/reduce/windows.cpp
  cpu/scan/groups.cpp cpu/scan/prefix.cpp cpu/scan/scan.cpp)
truevec_target_defaults(truevec_cpu)
target_compile_options(truevec_cpu PRIVATE ${TRUEVEC_UNTRAPPED_MATH})
target_link_libraries(truevec_cpu PRIVATE truevec_core OpenMP::OpenMP_CXX)
target_sources(truevec PRIVATE $<TARGET_OBJECTS:truevec_cpu>)
target_link_libraries(truevec PRIVATE OpenMP::OpenMP_CXX)

# These pass wide vectors by value, but only to functions that are compiled with them.
set_source_files_properties(cpu/reduce/band_sums.cpp cpu/reduce/line_sums.cpp PROPERTIES
  COMPILE_OPTIONS -Wno-psabi)
# The bounds of its plain sums hold whether or not a product is fused with its addition.
set_source_files_properties(cpu/matmul/panels.cpp PROPERTIES
  COMPILE_OPTIONS "-Wno-psabi;-ffp-contract=fast")
# Stored together, the words of a cell would wait for each other where a key repeats.
set_source_files_properties(cpu/reduce/scattered_sums.cpp PROPERTIES
  COMPILE_OPTIONS -fno-tree-slp-vectorize)
