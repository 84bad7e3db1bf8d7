# Looks for a CUDA Toolkit that can build the GPU backends, and enables the language.

set(TRUEVEC_HAS_CUDA FALSE)
set(TRUEVEC_CUDA_MISSING "no CUDA Toolkit 12.6 or later was found (put nvcc on PATH, or set CUDACXX)")

if(NOT CMAKE_CUDA_COMPILER AND DEFINED ENV{CUDACXX})
  set(CMAKE_CUDA_COMPILER $ENV{CUDACXX})
endif()
if(CMAKE_CUDA_COMPILER AND NOT CUDAToolkit_ROOT)
  get_filename_component(CUDAToolkit_ROOT "${CMAKE_CUDA_COMPILER}/../.." ABSOLUTE)
endif()
find_package(CUDAToolkit 12.6 QUIET)
if(NOT CUDAToolkit_FOUND OR NOT CUDAToolkit_NVCC_EXECUTABLE)
  return()
endif()

if(NOT CMAKE_CUDA_COMPILER)
  set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE})
endif()
# This machine's GPUs; without any, PTX that every supported GPU compiles on first use. An
# enclosing project keeps CMake's default, which it would lack if we chose before it enabled CUDA.
if(PROJECT_IS_TOP_LEVEL AND NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  execute_process(COMMAND ${CUDAToolkit_BIN_DIR}/__nvcc_device_query
    RESULT_VARIABLE no_gpu OUTPUT_QUIET ERROR_QUIET)
  if(no_gpu)
    set(CMAKE_CUDA_ARCHITECTURES 75-virtual)
    message(NOTICE "truevec: this machine has no GPU, so the kernels are built as PTX, which a GPU "
      "takes about half a minute to compile on first use. To avoid that, name your GPUs, as in "
      "CUDAARCHS=\"80;90\" or -DCMAKE_CUDA_ARCHITECTURES=90.")
  else()
    set(CMAKE_CUDA_ARCHITECTURES native)
  endif()
endif()
enable_language(CUDA)
# Where an enclosing project would find it, had it enabled CUDA itself.
set(CMAKE_CUDA_COMPILER ${CMAKE_CUDA_COMPILER} CACHE FILEPATH "CUDA compiler")
# CMake knows nvcc's C++20 flag from 3.25.2 on; Debian 12 has 3.25.1.
if(NOT CMAKE_CUDA20_STANDARD_COMPILE_OPTION)
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
endif()
set(TRUEVEC_HAS_CUDA TRUE)

# The oldest architecture whose PTX the build keeps for later GPUs, as 900 for 9.0; 0 if none.
function(truevec_least_ptx result)
  set(kept ${CMAKE_CUDA_ARCHITECTURES})
  if(NOT kept OR kept MATCHES "^all")
    set(kept 75)
  endif()
  list(FILTER kept INCLUDE REGEX "^[0-9]+(-virtual)?$")
  list(TRANSFORM kept REPLACE "^([0-9]+).*" "\\1")
  list(TRANSFORM kept APPEND 0)
  list(SORT kept COMPARE NATURAL)
  list(APPEND kept 0)
  list(GET kept 0 least)
  set(${result} ${least} PARENT_SCOPE)
endfunction()
