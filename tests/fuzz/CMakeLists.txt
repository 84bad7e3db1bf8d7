# ./run links and runs the fuzzers. Compiling them here keeps them in step with io/.
add_library(truevec_fuzzers OBJECT npy_fuzzer.cpp text_fuzzer.cpp)
truevec_target_defaults(truevec_fuzzers)
target_link_libraries(truevec_fuzzers PRIVATE truevec_io)
