list(TRANSFORM TRUEVEC_ENABLED_BACKENDS APPEND "_backend()" OUTPUT_VARIABLE calls)
list(JOIN calls ", " TRUEVEC_BACKEND_CALLS)
configure_file(table.cpp.in table.cpp @ONLY)

add_library(truevec choose.cpp ${CMAKE_CURRENT_BINARY_DIR}/table.cpp)
add_library(truevec::truevec ALIAS truevec)
truevec_target_defaults(truevec)
target_link_libraries(truevec PUBLIC truevec_core)

# The CUDA runtime layer, which the cuda and cub backends share.
if(TRUEVEC_HAS_CUDA)
  target_sources(truevec PRIVATE cuda/runtime/device_contexts.cpp cuda/runtime/devices.cu
    cuda/runtime/graph_memory.cpp cuda/runtime/runtime.cpp cuda/runtime/workspace.cpp)
  truevec_least_ptx(least_ptx)
  set_source_files_properties(cuda/runtime/devices.cu PROPERTIES
    COMPILE_DEFINITIONS TRUEVEC_LEAST_PTX=${least_ptx})
  target_link_libraries(truevec PRIVATE CUDA::cudart_static)
  set_target_properties(truevec PROPERTIES CUDA_RUNTIME_LIBRARY None LINKER_LANGUAGE CXX)
endif()

# Each backend adds its sources to the library.
foreach(backend IN LISTS TRUEVEC_ENABLED_BACKENDS)
  include(${backend}/backend.cmake)
endforeach()
