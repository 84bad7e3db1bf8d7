target_sources(truevec PRIVATE cuda/backend.cpp cuda/map.cu cuda/map_nd.cu cuda/reduce.cu
  cuda/groups/reduce_groups.cu cuda/groups/redo.cu cuda/groups/keys.cu cuda/groups/scatter.cu
  cuda/groups/teams.cpp cuda/groups/teams_integer.cu cuda/groups/teams_real.cu
  cuda/groups/teams_short.cu
  cuda/products/planes.cu cuda/products/thin.cu cuda/products/tiles.cu
  cuda/scan/scan.cu cuda/scan/across.cu cuda/scan/along.cu cuda/scan/redo.cu)

include(${truevec_SOURCE_DIR}/cmake/kernel_headers.cmake)
truevec_copy_kernel_headers(backends/cuda/reduce_kernel.cuh ${CMAKE_CURRENT_BINARY_DIR}/include)
foreach(headers ${CMAKE_CURRENT_LIST_DIR}/include ${CMAKE_CURRENT_BINARY_DIR}/include)
  target_include_directories(truevec INTERFACE $<BUILD_INTERFACE:${headers}>)
  if(TRUEVEC_INSTALL)
    install(DIRECTORY ${headers}/ TYPE INCLUDE)
  endif()
endforeach()
