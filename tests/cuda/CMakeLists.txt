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

if("cuda" IN_LIST TRUEVEC_ENABLED_BACKENDS)
  # With a careless user's flags, not the project's.
  add_library(own_terms OBJECT own_terms.cu)
  target_include_directories(own_terms PRIVATE ${truevec_SOURCE_DIR})
  target_compile_options(own_terms PRIVATE --use_fast_math --extended-lambda)
  target_link_libraries(own_terms PRIVATE truevec::truevec)
  set_target_properties(own_terms PROPERTIES CUDA_STANDARD 20 POSITION_INDEPENDENT_CODE ON)
  target_compile_definitions(cuda_test PRIVATE TRUEVEC_HAS_OWN_KERNELS)
  target_sources(cuda_test PRIVATE own_terms_test.cpp $<TARGET_OBJECTS:own_terms>)
endif()
