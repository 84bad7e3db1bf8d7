target_sources(truevec PRIVATE
  cuda/backend.cpp
  cuda/map/plan.cpp cuda/map/tiles.cu cuda/map/vector.cu
  cuda/matmul/gemm.cu cuda/matmul/gemv.cu cuda/matmul/pack.cu cuda/matmul/plan.cpp
  cuda/reduce/keys.cu cuda/reduce/redo.cu cuda/reduce/reduce.cu cuda/reduce/scatter.cu
  cuda/reduce/scatter_plan.cpp cuda/reduce/team_plan.cpp
  cuda/reduce/teams_integer.cu cuda/reduce/teams_real.cu cuda/reduce/teams_short.cu
  cuda/reduce/vector/vector.cu
  cuda/scan/across.cu cuda/scan/along.cu cuda/scan/plan.cpp cuda/scan/redo.cu cuda/scan/scan.cu)

include(${truevec_SOURCE_DIR}/cmake/kernel_headers.cmake)
truevec_copy_kernel_headers(backends/cuda/reduce/vector/kernel.cuh ${CMAKE_CURRENT_BINARY_DIR}/include)
foreach(headers ${CMAKE_CURRENT_LIST_DIR}/include ${CMAKE_CURRENT_BINARY_DIR}/include)
  target_include_directories(truevec INTERFACE $<BUILD_INTERFACE:${headers}>)
  if(TRUEVEC_INSTALL)
    install(DIRECTORY ${headers}/ TYPE INCLUDE)
  endif()
endforeach()
