add_library(truevec_core
  context.cpp dispatch.cpp
  host/copy.cpp host/interruption.cpp host/memory.cpp host/tallies.cpp
  layers/attention.cpp layers/attention_blocks.cpp layers/composer.cpp layers/conv.cpp
  layers/conv_panels.cpp layers/operands.cpp layers/row_calls.cpp layers/rows.cpp
  layers/single_steps.cpp layers/tensor.cpp
  partial/bytes.cpp partial/collect.cpp partial/finish.cpp partial/format.cpp partial/merge.cpp
  partial/take.cpp
  plan/arguments.cpp plan/indices.cpp plan/matmul.cpp plan/matmul_job.cpp plan/plans.cpp
  plan/vectors.cpp plan/walk.cpp
  ranks/accumulators.cpp ranks/agreement.cpp ranks/arrays.cpp ranks/partials.cpp
  ranks/reductions.cpp
  transfer/blocks.cpp transfer/flow.cpp transfer/pipeline.cpp transfer/plan.cpp transfer/staging.cpp
  transfer/streaming.cpp transfer/thread_pool.cpp transfer/workspace.cpp)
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
set_source_files_properties(host/tallies.cpp PROPERTIES COMPILE_OPTIONS ${TRUEVEC_UNTRAPPED_MATH})
