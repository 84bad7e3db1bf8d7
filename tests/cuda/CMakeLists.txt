if(NOT TRUEVEC_HAS_CUDA)
  return()
endif()

truevec_add_test(cuda_test
  cub_groups_test.cpp graphs_test.cpp groups_test.cpp memory_test.cpp spinner.cu streams_test.cpp)
target_link_libraries(cuda_test PRIVATE truevec_group_support CUDA::cudart_static)
set_target_properties(cuda_test PROPERTIES CUDA_RUNTIME_LIBRARY None LINKER_LANGUAGE CXX)
# It fills the GPU's memory and its multiprocessors.
set_tests_properties(cuda_test PROPERTIES RUN_SERIAL TRUE)

# A program of its own, since one test needs a process in which no CUDA context has started.
truevec_add_test(cuda_caller_test caller_test.cpp)
target_link_libraries(cuda_caller_test PRIVATE truevec::truevec CUDA::cudart_static)
