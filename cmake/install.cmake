# Installs the libraries, their headers and what find_package(truevec) reads. Programs and optional
# parts install themselves; a library joins the package with `EXPORT truevec`.

include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/truevec)

set_target_properties(truevec_core PROPERTIES EXPORT_NAME core)
set_target_properties(truevec truevec_core PROPERTIES
  VERSION ${truevec_VERSION}
  # The inline functions in the headers call into `detail`, which a minor release may change.
  SOVERSION ${truevec_VERSION_MAJOR}.${truevec_VERSION_MINOR})
set_property(TARGET truevec APPEND PROPERTY INSTALL_RPATH "$ORIGIN")

install(TARGETS truevec truevec_core EXPORT truevec
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT truevec NAMESPACE truevec:: FILE truevec-targets.cmake DESTINATION ${package_dir})

# Apart from the rest, because it exists only for a consumer that has MPI.
install(TARGETS truevec_mpi EXPORT truevec-mpi)
install(EXPORT truevec-mpi NAMESPACE truevec:: DESTINATION ${package_dir})

install(DIRECTORY core/include/ c/include/ mpi/include/ TYPE INCLUDE)

get_target_property(library_type truevec TYPE)
configure_file(cmake/truevec-config.cmake.in truevec-config.cmake @ONLY)
write_basic_package_version_file(truevec-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES
  ${truevec_BINARY_DIR}/truevec-config.cmake
  ${truevec_BINARY_DIR}/truevec-config-version.cmake
  cmake/cuda_cxx20.cmake
  DESTINATION ${package_dir})
if(TRUEVEC_HAS_KOKKOS)
  install(FILES cmake/toolkit_kokkos.cmake cmake/debian_kokkos.cmake DESTINATION ${package_dir})
endif()

include(cmake/pkg_config.cmake)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ DEB)
  set(CPACK_PACKAGE_CONTACT "The truevec project")
  set(CPACK_PACKAGE_DESCRIPTION
    "A C++20 library whose results are true values rounded once, on NVIDIA GPUs, Kokkos and CPUs.")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  include(CPack)
endif()
