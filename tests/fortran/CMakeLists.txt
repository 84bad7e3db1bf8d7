find_package(OpenMP REQUIRED COMPONENTS Fortran)
find_package(MPI QUIET COMPONENTS CXX Fortran)

add_library(fortran_checks STATIC checks.f90)
target_link_libraries(fortran_checks PUBLIC truevec::fortran)

add_executable(fortran_serial_test serial_test.f90)
target_link_libraries(fortran_serial_test PRIVATE fortran_checks OpenMP::OpenMP_Fortran)
add_test(NAME fortran COMMAND fortran_serial_test)
add_test(NAME fortran_without_stat COMMAND fortran_serial_test fail)
set_tests_properties(fortran_without_stat PROPERTIES PASS_REGULAR_EXPRESSION "^truevec: .*empty")

add_executable(fortran_masked_test masked_test.f90)
target_link_libraries(fortran_masked_test PRIVATE fortran_checks)
add_test(NAME fortran_masked COMMAND fortran_masked_test)

# Calls that the module could only get wrong must not compile.
foreach(refusal "integer_by_position;no specific function" "assumed_size;no specific function|upper bound")
  list(POP_FRONT refusal name)
  add_test(NAME fortran_refuses_${name} COMMAND ${CMAKE_Fortran_COMPILER} -fsyntax-only
    -I$<TARGET_PROPERTY:truevec_fortran,Fortran_MODULE_DIRECTORY>
    ${CMAKE_CURRENT_SOURCE_DIR}/refused/${name}.f90)
  set_tests_properties(fortran_refuses_${name} PROPERTIES
    PASS_REGULAR_EXPRESSION "${refusal}" ENVIRONMENT LC_ALL=C)
endforeach()

if(MPI_CXX_FOUND AND MPI_Fortran_HAVE_F08_MODULE)
  add_executable(fortran_ranks_test ranks_test.f90)
  target_link_libraries(fortran_ranks_test PRIVATE fortran_checks MPI::MPI_Fortran)
  add_test(NAME fortran_3_ranks COMMAND ${truevec_SOURCE_DIR}/tests/mpi/on_this_machine.sh
    ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 3 $<TARGET_FILE:fortran_ranks_test>)
  set_tests_properties(fortran_3_ranks PROPERTIES PROCESSORS 2 TIMEOUT 120)
endif()
