# Debian 12's only Kokkos is the 3.4 inside Trilinos. Its CMake package names a wrong include folder
# and overwrites the cache, but its headers and library work, so the target is made from those.

find_path(truevec_trilinos_headers Kokkos_Core.hpp PATH_SUFFIXES trilinos NO_CACHE)
find_library(truevec_trilinos_library trilinos_kokkoscore NO_CACHE)
if(truevec_trilinos_headers AND truevec_trilinos_library)
  add_library(truevec::debian_kokkos UNKNOWN IMPORTED)
  set_target_properties(truevec::debian_kokkos PROPERTIES
    IMPORTED_LOCATION ${truevec_trilinos_library}
    INTERFACE_INCLUDE_DIRECTORIES ${truevec_trilinos_headers})
endif()
