add_library(truevec_core
  checks.cpp context.cpp dispatch.cpp signature.cpp total.cpp
  groups/totals.cpp nd/arguments.cpp nd/dispatch.cpp nd/plans.cpp nd/staging.cpp nd/walk.cpp
  host/groups.cpp host/map.cpp host/memory.cpp host/reduce.cpp
  pipeline/crew.cpp pipeline/flow.cpp pipeline/pipeline.cpp pipeline/plan.cpp pipeline/workspace.cpp)
add_library(truevec::core ALIAS truevec_core)
truevec_target_defaults(truevec_core)
target_include_directories(truevec_core PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
set_source_files_properties(context.cpp PROPERTIES
  COMPILE_DEFINITIONS TRUEVEC_VERSION="${truevec_VERSION}")
# The `omp simd` pragma alone, which needs no OpenMP library.
target_compile_options(truevec_core PRIVATE -fopenmp-simd)

find_package(Threads REQUIRED)
target_link_libraries(truevec_core PRIVATE Threads::Threads)
