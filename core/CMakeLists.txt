add_library(truevec_core
  checks.cpp context.cpp dispatch.cpp signature.cpp total.cpp
  nd/arguments.cpp nd/dispatch.cpp nd/plans.cpp nd/products.cpp nd/staging.cpp nd/walk.cpp
  host/band_sums.cpp host/bounded_reduce.cpp host/groups.cpp host/line_sums.cpp host/map.cpp
  host/memory.cpp host/operands.cpp host/panels.cpp host/prefix.cpp host/products.cpp
  host/reduce.cpp host/scan.cpp host/sparse.cpp host/tallies.cpp host/terms.cpp
  host/groups/bounded_sums.cpp host/groups/extremes.cpp host/groups/feed.cpp
  host/groups/integer_sums.cpp host/groups/tiling.cpp host/groups/wide_sums.cpp
  partial/bytes.cpp partial/collect.cpp partial/finish.cpp partial/format.cpp partial/merge.cpp
  products/product.cpp
  ranks/accumulators.cpp ranks/agreement.cpp ranks/arrays.cpp ranks/partials.cpp
  ranks/reductions.cpp
  pipeline/crew.cpp pipeline/flow.cpp pipeline/pipeline.cpp pipeline/plan.cpp pipeline/workspace.cpp)
add_library(truevec::core ALIAS truevec_core)
truevec_target_defaults(truevec_core)
target_include_directories(truevec_core PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
set_source_files_properties(context.cpp PROPERTIES
  COMPILE_DEFINITIONS TRUEVEC_VERSION="${truevec_VERSION}")
# The `omp simd` pragma alone, which needs no OpenMP library.
target_compile_options(truevec_core PRIVATE -fopenmp-simd)
# These pass wide vectors by value, but only to functions that are compiled with them.
set_source_files_properties(host/band_sums.cpp host/line_sums.cpp PROPERTIES
  COMPILE_OPTIONS -Wno-psabi)
# Its error bounds hold whether or not a product is fused with its addition.
set_source_files_properties(host/panels.cpp PROPERTIES
  COMPILE_OPTIONS "-Wno-psabi;-ffp-contract=fast")

find_package(Threads REQUIRED)
target_link_libraries(truevec_core PRIVATE Threads::Threads)
