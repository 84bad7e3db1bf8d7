# Headers alone, so that one install serves whichever MPI its consumer has.
add_library(truevec_mpi INTERFACE)
set_target_properties(truevec_mpi PROPERTIES EXPORT_NAME mpi)
target_include_directories(truevec_mpi INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(truevec_mpi INTERFACE truevec $<INSTALL_INTERFACE:MPI::MPI_CXX>)

find_package(MPI QUIET COMPONENTS CXX)
# FindMPI defines its target even when it finds nothing.
if(MPI_CXX_FOUND)
  target_link_libraries(truevec_mpi INTERFACE $<BUILD_INTERFACE:MPI::MPI_CXX>)
  add_library(truevec::mpi ALIAS truevec_mpi)
endif()
