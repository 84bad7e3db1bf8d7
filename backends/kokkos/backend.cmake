# Adds sources that include Kokkos to `target`. They are compiled apart, as the object library
# <target>_kokkos, so that Kokkos's compiler and flags reach nothing else.
function(truevec_kokkos_sources target)
  set(objects ${target}_kokkos)
  add_library(${objects} OBJECT ${ARGN})
  truevec_target_defaults(${objects})
  target_link_libraries(${objects} PRIVATE truevec::core ${TRUEVEC_KOKKOS_TARGET})

  # A Kokkos that is part of the enclosing build does not say which compiler it uses.
  get_target_property(flags ${TRUEVEC_KOKKOS_TARGET} INTERFACE_COMPILE_OPTIONS)
  if(Kokkos_CXX_COMPILER_ID STREQUAL "NVIDIA" OR flags MATCHES "extended-lambda")
    target_compile_options(${objects} PRIVATE
      --fmad=false --ftz=false --prec-div=true --prec-sqrt=true)
    # Kokkos's launcher does not find the compiler behind another one, such as ccache.
    set_property(TARGET ${objects} PROPERTY CXX_COMPILER_LAUNCHER)
    if(Kokkos_CXX_COMPILER_ID)
      kokkos_compilation(TARGET ${objects})
    endif()
  endif()

  target_sources(${target} PRIVATE $<TARGET_OBJECTS:${objects}>)
  target_link_libraries(${target} PRIVATE $<LINK_ONLY:truevec::kokkos_runtime>)
endfunction()

truevec_kokkos_sources(truevec kokkos/backend.cpp kokkos/runtime.cpp)
