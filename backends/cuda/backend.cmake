target_sources(truevec PRIVATE
  cuda/backend.cpp
  cuda/map/functions.cu cuda/map/plan.cpp cuda/map/random.cu cuda/map/tiles.cu cuda/map/vector.cu
  cuda/map/training.cu
  cuda/layers/attention_rows.cu cuda/layers/attention_tiles.cu cuda/layers/conv.cu
  cuda/layers/plan.cpp cuda/layers/rows.cu cuda/layers/steps.cu
  cuda/matmul/direct.cu cuda/matmul/join.cu cuda/matmul/matmul.cu
  cuda/matmul/mma.cu cuda/matmul/pack.cu cuda/matmul/plan.cpp cuda/matmul/retry.cu
  cuda/matmul/survey.cu
  cuda/reduce/keys.cu cuda/reduce/redo.cu cuda/reduce/reduce.cu cuda/reduce/scatter.cu
  cuda/reduce/scatter_plan.cpp cuda/reduce/team_plan.cpp
  cuda/reduce/teams_integer.cu cuda/reduce/teams_real.cu cuda/reduce/teams_short.cu
  cuda/reduce/vector/vector.cu cuda/reduce/windows.cu
  cuda/scan/across.cu cuda/scan/along.cu cuda/scan/plan.cpp cuda/scan/redo.cu cuda/scan/scan.cu)

# wgmma exists only in code for exactly that GPU. Every build has it, and other GPUs never load it.
add_library(truevec_wgmma OBJECT cuda/matmul/wgmma.cu)
truevec_target_defaults(truevec_wgmma)
target_link_libraries(truevec_wgmma PRIVATE truevec_core)
set_target_properties(truevec_wgmma PROPERTIES CUDA_ARCHITECTURES 90a-real)
target_sources(truevec PRIVATE $<TARGET_OBJECTS:truevec_wgmma>)

include(${truevec_SOURCE_DIR}/cmake/kernel_headers.cmake)
truevec_copy_kernel_headers(backends/cuda/reduce/vector/kernel.cuh ${CMAKE_CURRENT_BINARY_DIR}/include)
foreach(headers ${CMAKE_CURRENT_LIST_DIR}/include ${CMAKE_CURRENT_BINARY_DIR}/include)
  target_include_directories(truevec INTERFACE $<BUILD_INTERFACE:${headers}>)
  if(TRUEVEC_INSTALL)
    install(DIRECTORY ${headers}/ TYPE INCLUDE)
  endif()
endforeach()
