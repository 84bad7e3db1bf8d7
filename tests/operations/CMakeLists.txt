truevec_add_test(operations_test
  accumulator_test.cpp
  arguments_test.cpp
  buffer_test.cpp
  c_test.cpp
  complex_test.cpp
  context_test.cpp
  elementwise_test.cpp
  fast_math_consumer.cpp
  float16_test.cpp
  float_modes_test.cpp
  host_arrays_test.cpp
  huge_test.cpp
  integers_test.cpp
  partial_test.cpp
  properties_test.cpp
  reductions_test.cpp
  smoke_test.cpp
  tables_test.cpp
  terms_test.cpp)
target_link_libraries(operations_test PRIVATE truevec_test_support)
set_source_files_properties(fast_math_consumer.cpp PROPERTIES
  COMPILE_OPTIONS "-O3;-ffast-math;-ffp-contract=fast;-fno-sanitize=all")
