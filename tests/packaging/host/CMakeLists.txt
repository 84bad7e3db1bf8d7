# A project that is configured with and without truevec inside it, to see what that changes.
cmake_minimum_required(VERSION 3.25)
project(host VERSION 7.0 LANGUAGES CXX)
enable_testing()

if(EMBEDDED)
  add_subdirectory(${EMBEDDED} truevec)
endif()
if(NOT TARGET truevec::mpi)
  message(STATUS "truevec::mpi is absent")
endif()

file(TOUCH ${CMAKE_BINARY_DIR}/linked.cpp ${CMAKE_BINARY_DIR}/apart.cpp ${CMAKE_BINARY_DIR}/late.cu)
add_library(apart ${CMAKE_BINARY_DIR}/apart.cpp)
add_library(linked ${CMAKE_BINARY_DIR}/linked.cpp)
if(EMBEDDED)
  target_link_libraries(linked PRIVATE truevec::truevec truevec::core)
endif()

# CUDA that the host turns on after truevec did.
if(WITH_CUDA)
  enable_language(CUDA)
  set(CMAKE_CUDA_USE_RESPONSE_FILE_FOR_INCLUDES OFF)  # so that the test sees them
  add_library(late ${CMAKE_BINARY_DIR}/late.cu)
  file(TOUCH ${CMAKE_BINARY_DIR}/linked.cu)
  target_sources(linked PRIVATE ${CMAKE_BINARY_DIR}/linked.cu)
  set_target_properties(linked PROPERTIES CUDA_ARCHITECTURES "${CMAKE_CUDA_ARCHITECTURES}")
endif()
