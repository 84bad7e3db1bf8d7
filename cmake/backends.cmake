# Chooses the backends. Sets TRUEVEC_ENABLED_BACKENDS, which ends with cpu, and TRUEVEC_HAS_CUDA.

set(TRUEVEC_BACKENDS "" CACHE STRING
  "Backends in order of preference, of cuda;cub;kokkos;cpu (default: all whose toolkit is found)")

# Each backend but cpu, and the toolkit that it needs. cmake/toolkit_<name>.cmake looks for one and
# sets TRUEVEC_HAS_<NAME>.
set(known_backends cuda cub kokkos)
set(backend_toolkits cuda cuda kokkos)

set(wanted ${TRUEVEC_BACKENDS})
if(NOT wanted)
  set(wanted ${known_backends})
endif()
list(REMOVE_ITEM wanted cpu)
list(REMOVE_DUPLICATES wanted)

set(TRUEVEC_ENABLED_BACKENDS "")
set(searched "")
foreach(backend IN LISTS wanted)
  list(FIND known_backends ${backend} index)
  if(index EQUAL -1)
    message(FATAL_ERROR "TRUEVEC_BACKENDS names '${backend}'; the backends are ${known_backends};cpu")
  endif()
  list(GET backend_toolkits ${index} toolkit)
  string(TOUPPER ${toolkit} TOOLKIT)
  if(NOT toolkit IN_LIST searched)
    include(${CMAKE_CURRENT_LIST_DIR}/toolkit_${toolkit}.cmake)
    list(APPEND searched ${toolkit})
  endif()
  if(TRUEVEC_HAS_${TOOLKIT})
    list(APPEND TRUEVEC_ENABLED_BACKENDS ${backend})
  elseif(TRUEVEC_BACKENDS)
    message(FATAL_ERROR "TRUEVEC_BACKENDS names '${backend}', but ${TRUEVEC_${TOOLKIT}_MISSING}")
  endif()
endforeach()
list(APPEND TRUEVEC_ENABLED_BACKENDS cpu)
message(STATUS "truevec backends: ${TRUEVEC_ENABLED_BACKENDS}")
