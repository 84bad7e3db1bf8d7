add_library(truevec_group_support STATIC
  ../core/delaying_backend.cpp
  support/arrays.cpp
  support/choices.cpp
  support/fixture.cpp
  support/layers.cpp
  support/matrices.cpp
  support/samples.cpp
  support/tasks.cpp
  support/terms.cpp
  support/trial.cpp)
truevec_target_defaults(truevec_group_support)
target_link_libraries(truevec_group_support PUBLIC truevec_test_support)

truevec_add_test(groups_test
  agreement_test.cpp
  bad_input_test.cpp
  cases_test.cpp
  huge_test.cpp
  layers_test.cpp
  products_test.cpp
  properties_test.cpp
  series_test.cpp
  shapes_test.cpp
  smoke_test.cpp)
target_link_libraries(groups_test PRIVATE truevec_group_support)
