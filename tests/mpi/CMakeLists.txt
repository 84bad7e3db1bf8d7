if(NOT TARGET truevec::mpi)
  add_test(NAME mpi COMMAND ${CMAKE_COMMAND} -E echo "Skipped: MPI was not found")
  set_tests_properties(mpi PROPERTIES SKIP_REGULAR_EXPRESSION Skipped)
  return()
endif()

add_executable(mpi_test c_test.cpp errors_test.cpp main.cpp many_test.cpp results_test.cpp)
add_executable(conjugate_gradient
  ${truevec_SOURCE_DIR}/examples/conjugate_gradient/conjugate_gradient.cpp)
foreach(program mpi_test conjugate_gradient)
  truevec_target_defaults(${program})
  target_link_libraries(${program} PRIVATE truevec::mpi)
  set_target_properties(${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${truevec_BINARY_DIR}/bin)
endforeach()
target_link_libraries(mpi_test PRIVATE truevec_test_support)
# Six types times seven operations, none of it hot.
target_compile_options(mpi_test PRIVATE -O0)

set(mpiexec
  ${CMAKE_CURRENT_SOURCE_DIR}/on_this_machine.sh ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG})

foreach(ranks 1 2 3 7)
  add_test(NAME mpi_${ranks}_ranks
    COMMAND ${mpiexec} ${ranks} $<TARGET_FILE:mpi_test> --gtest_brief=1)
endforeach()

foreach(ranks 4 5 6)
  add_test(NAME mpi_${ranks}_ranks
    COMMAND ${mpiexec} ${ranks} $<TARGET_FILE:mpi_test> --gtest_brief=1 --gtest_filter=Many.*)
endforeach()
add_test(NAME mpi_two_hosts COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/on_two_hosts.sh
  ${MPIEXEC_EXECUTABLE} $<TARGET_FILE:mpi_test> --gtest_brief=1 --gtest_filter=Many.*/cpu)

set(exact_backends ${TRUEVEC_ENABLED_BACKENDS})
list(REMOVE_ITEM exact_backends cub)
foreach(backend IN LISTS exact_backends)
  add_test(NAME mpi_solver_${backend} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/same_solution.sh
    $<TARGET_FILE:conjugate_gradient> ${backend} ${mpiexec})
endforeach()

if(TARGET truevec_perf_mpi)
  add_test(NAME mpi_perf COMMAND ${mpiexec} 2 $<TARGET_FILE:truevec_perf_mpi> cpu 1000)
endif()

# Ranks spin while they wait, so they take two of CTest's slots. The timeout catches a hang.
get_directory_property(tests TESTS)
set_tests_properties(${tests} PROPERTIES PROCESSORS 2 TIMEOUT 300 SKIP_RETURN_CODE 77)
