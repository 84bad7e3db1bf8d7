# Tests take longer to compile than to run.
add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-O1>)

add_subdirectory(support)
add_subdirectory(core)
add_subdirectory(operations)
if(TRUEVEC_BUILD_TOOLS)
  add_subdirectory(io)
  add_subdirectory(fuzz)
  add_subdirectory(cli)
endif()
if(TRUEVEC_HAS_KOKKOS)
  add_subdirectory(kokkos)
endif()
