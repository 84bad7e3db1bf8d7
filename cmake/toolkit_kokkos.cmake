# Looks for Kokkos. The installed package includes this file too. It makes the target
# truevec::kokkos_runtime, which a plain C++ compiler can link.

set(TRUEVEC_HAS_KOKKOS FALSE)
set(TRUEVEC_KOKKOS_MISSING "no Kokkos 4 or later was found (set Kokkos_ROOT to where it is installed)")

# An installed truevec links the Kokkos that it was compiled with, so it sets TRUEVEC_KOKKOS_TARGET,
# and TRUEVEC_KOKKOS_HINT to where that one was.
if(NOT TARGET Kokkos::kokkoscore AND NOT TRUEVEC_KOKKOS_TARGET STREQUAL "truevec::debian_kokkos")
  # Unless this is off already, a CUDA Kokkos forces it off in the cache.
  set(truevec_extensions ${CMAKE_CXX_EXTENSIONS})
  set(CMAKE_CXX_EXTENSIONS OFF)
  # Without this component, a CUDA Kokkos wraps every compiler call of the whole build.
  find_package(Kokkos 4 QUIET CONFIG OPTIONAL_COMPONENTS separable_compilation
    HINTS ${TRUEVEC_KOKKOS_HINT})
  set(CMAKE_CXX_EXTENSIONS ${truevec_extensions})
endif()
if(NOT TRUEVEC_KOKKOS_TARGET AND TARGET Kokkos::kokkoscore)
  set(TRUEVEC_KOKKOS_TARGET Kokkos::kokkoscore)
elseif(NOT TRUEVEC_KOKKOS_TARGET)
  set(TRUEVEC_KOKKOS_TARGET truevec::debian_kokkos)
endif()
if(TRUEVEC_KOKKOS_TARGET STREQUAL "truevec::debian_kokkos" AND NOT TARGET truevec::debian_kokkos)
  include(${CMAKE_CURRENT_LIST_DIR}/debian_kokkos.cmake)
endif()
if(NOT TARGET ${TRUEVEC_KOKKOS_TARGET})
  return()
endif()
if(Kokkos_COMPILE_LANGUAGE AND NOT Kokkos_COMPILE_LANGUAGE STREQUAL "CXX")
  set(TRUEVEC_KOKKOS_MISSING
    "this Kokkos was built with Kokkos_ENABLE_COMPILE_AS_CMAKE_LANGUAGE, which is not supported")
  return()
endif()
set(TRUEVEC_HAS_KOKKOS TRUE)

function(truevec_add_kokkos_runtime kokkos)
  set(libraries ${kokkos})
  # An nvcc Kokkos adds link options that only its own launcher understands. They matter for
  # relocatable device code alone, and a plain C++ program cannot link with them.
  get_target_property(imported ${kokkos} IMPORTED)
  if(imported AND Kokkos_CXX_COMPILER_ID STREQUAL "NVIDIA"
      AND NOT Kokkos_ENABLE_CUDA_RELOCATABLE_DEVICE_CODE)
    get_target_property(location ${kokkos} LOCATION)
    get_target_property(dependencies ${kokkos} INTERFACE_LINK_LIBRARIES)
    set(libraries ${location} ${dependencies})
  endif()
  add_library(truevec::kokkos_runtime INTERFACE IMPORTED)
  target_link_libraries(truevec::kokkos_runtime INTERFACE ${libraries})
endfunction()

if(NOT TARGET truevec::kokkos_runtime)
  truevec_add_kokkos_runtime(${TRUEVEC_KOKKOS_TARGET})
endif()
