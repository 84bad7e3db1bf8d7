# Compiling a target's files as one takes half the time, and makes every rebuild longer.

set(TRUEVEC_UNITY "" CACHE STRING "For a build that is made once, join the files of: tests, or all")
mark_as_advanced(TRUEVEC_UNITY)

# Applies to the targets that follow, in this folder and below.
macro(truevec_unity_if choice)
  if(TRUEVEC_UNITY STREQUAL "${choice}")
    find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
    set(CMAKE_UNITY_BUILD ON)
    set(CMAKE_UNITY_BUILD_BATCH_SIZE 16)
    set(CMAKE_CXX_COMPILER_LAUNCHER ${Python3_EXECUTABLE} -B ${truevec_SOURCE_DIR}/scripts/unity.py
      ${CMAKE_CXX_COMPILER_LAUNCHER})
  endif()
endmacro()
