# Always static, so that only a program that passes a communicator needs MPI to link.
add_library(truevec_fortran STATIC truevec.f90 masked.cpp products.cpp serial.cpp)
add_library(truevec::fortran ALIAS truevec_fortran)
truevec_target_defaults(truevec_fortran)
target_link_libraries(truevec_fortran PUBLIC truevec)

include(generics.cmake)
truevec_write_fortran_generics(${CMAKE_CURRENT_BINARY_DIR}/generics.inc)
include(masked.cmake)
truevec_write_fortran_masked(${CMAKE_CURRENT_BINARY_DIR})
include(products.cmake)
truevec_write_fortran_products(${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(truevec_fortran PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

set(modules ${CMAKE_CURRENT_BINARY_DIR}/modules)
file(MAKE_DIRECTORY ${modules})
set_target_properties(truevec_fortran PROPERTIES
  EXPORT_NAME fortran Fortran_MODULE_DIRECTORY ${modules} UNITY_BUILD OFF)
target_include_directories(truevec_fortran INTERFACE $<BUILD_INTERFACE:${modules}>)
# The second flag puts the OpenMP reduction in the module, and needs no library. The module's
# hundreds of functions only pass their arguments on, so optimising them would only slow the build.
target_compile_options(truevec_fortran PRIVATE
  "$<$<COMPILE_LANG_AND_ID:Fortran,GNU>:-std=f2018;-fopenmp-simd;-Wall;-O0>")

# The layout of descriptors is the Fortran compiler's. Its folder has other headers, which a
# different C++ compiler must not see.
find_file(TRUEVEC_FORTRAN_BINDING ISO_Fortran_binding.h REQUIRED
  HINTS ${CMAKE_Fortran_IMPLICIT_INCLUDE_DIRECTORIES} ${CMAKE_Fortran_IMPLICIT_LINK_DIRECTORIES}
  PATH_SUFFIXES include)
configure_file(${TRUEVEC_FORTRAN_BINDING} binding/ISO_Fortran_binding.h COPYONLY)
target_include_directories(truevec_fortran SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/binding)

find_package(MPI QUIET COMPONENTS CXX)
if(MPI_CXX_FOUND)
  target_sources(truevec_fortran PRIVATE over_ranks.cpp)
  target_include_directories(truevec_fortran PRIVATE ${truevec_SOURCE_DIR}/mpi/include)
  target_include_directories(truevec_fortran SYSTEM PRIVATE ${MPI_CXX_INCLUDE_DIRS})
  target_compile_definitions(truevec_fortran PRIVATE MPICH_SKIP_MPICXX OMPI_SKIP_MPICXX)
endif()

if(TRUEVEC_INSTALL)
  install(TARGETS truevec_fortran EXPORT truevec
    INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/truevec/fortran)
  install(DIRECTORY ${modules}/ DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/truevec/fortran)
endif()
