# What the cuda backend decides before it launches. None of it needs CUDA.
set(planners layers/plan.cpp map/plan.cpp matmul/plan.cpp reduce/scatter_plan.cpp
  reduce/team_plan.cpp scan/plan.cpp)
list(TRANSFORM planners PREPEND ${truevec_SOURCE_DIR}/backends/cuda/)
set_source_files_properties(${planners} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
truevec_add_test(planners_test architectures_test.cpp layers_test.cpp plans_test.cpp ${planners})
target_link_libraries(planners_test PRIVATE truevec::core)
