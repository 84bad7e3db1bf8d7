cmake_minimum_required(VERSION 3.25)
project(truevec VERSION 2.0.0 LANGUAGES CXX
  DESCRIPTION "Exactly rounded sums, matrix products and neural network layers: the same bits on any CPU or GPU")

option(TRUEVEC_BUILD_TOOLS "Build the command line, the lab programs and truevec-perf"
  ${PROJECT_IS_TOP_LEVEL})
option(TRUEVEC_BUILD_PERF "Build truevec-perf with the other tools" ON)
option(TRUEVEC_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(TRUEVEC_BUILD_PYTHON "Build the Python package into site/ of the build folder" OFF)
option(TRUEVEC_BUILD_FORTRAN "Build the Fortran module, if there is a Fortran compiler"
  ${PROJECT_IS_TOP_LEVEL})
option(TRUEVEC_INSTALL "Give `cmake --install` something to install" ${PROJECT_IS_TOP_LEVEL})

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

if(SKBUILD AND PROJECT_IS_TOP_LEVEL)
  include(python/defaults.cmake)
endif()

if(TRUEVEC_INSTALL)
  include(GNUInstallDirs)
endif()
include(cmake/targets.cmake)
include(cmake/backends.cmake)
include(cmake/cuda_cxx20.cmake)
include(cmake/unity.cmake)
truevec_unity_if(all)

if(TRUEVEC_BUILD_TESTS)
  enable_testing()
  find_package(GTest REQUIRED)
endif()

add_subdirectory(core)
add_subdirectory(backends)
add_subdirectory(mpi)
add_subdirectory(c)
if(TRUEVEC_BUILD_FORTRAN AND NOT SKBUILD)
  include(CheckLanguage)
  check_language(Fortran)
  if(CMAKE_Fortran_COMPILER)
    enable_language(Fortran)
    add_subdirectory(fortran)
  endif()
endif()
if(NOT PROJECT_IS_TOP_LEVEL)
  truevec_pass_cxx20_to_nvcc(truevec_core)
endif()
# No source reads this macro. Without it, a compiler cache serves static and shared builds alike.
set_target_properties(truevec_core truevec PROPERTIES DEFINE_SYMBOL "")

if(TRUEVEC_BUILD_PYTHON)
  add_subdirectory(python)
endif()

if(TRUEVEC_BUILD_TOOLS)
  # Front ends.
  add_subdirectory(io)
  add_subdirectory(cli)
  add_subdirectory(lab)
  if(TRUEVEC_BUILD_PERF)
    add_subdirectory(perf)
  endif()
endif()

if(TRUEVEC_BUILD_TESTS)
  add_subdirectory(tests)
endif()

if(TRUEVEC_INSTALL)
  include(cmake/install.cmake)
endif()
