find_package(OpenMP REQUIRED COMPONENTS CXX)
target_sources(truevec PRIVATE cpu/backend.cpp cpu/threads.cpp)
target_link_libraries(truevec PRIVATE OpenMP::OpenMP_CXX)
