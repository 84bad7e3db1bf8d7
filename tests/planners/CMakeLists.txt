# What the cuda backend decides before it launches. None of it needs CUDA.
truevec_add_test(planners_test architectures_test.cpp)
