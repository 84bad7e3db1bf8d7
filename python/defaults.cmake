# What `pip install` builds: the module alone, with the cuda backend where there is a toolkit.

set(TRUEVEC_BUILD_PYTHON ON)
set(TRUEVEC_BUILD_TOOLS OFF)
set(TRUEVEC_BUILD_TESTS OFF)
set(TRUEVEC_INSTALL OFF)
set(BUILD_SHARED_LIBS OFF)

if(NOT TRUEVEC_BACKENDS)
  include(${truevec_SOURCE_DIR}/cmake/toolkit_cuda.cmake)
  if(TRUEVEC_HAS_CUDA)
    set(TRUEVEC_BACKENDS cuda)
  else()
    set(TRUEVEC_BACKENDS cpu)
  endif()
endif()
