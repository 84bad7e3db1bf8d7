cmake_minimum_required(VERSION 3.25)
project(own_kernel CXX CUDA)

find_package(truevec REQUIRED)

add_executable(own_kernel own_kernel.cu)
if(CMAKE_VERSION VERSION_LESS 3.25.2)  # Debian 12's, which does not know that nvcc has C++20
  target_compile_options(own_kernel PRIVATE -std=c++20)
else()
  target_compile_features(own_kernel PRIVATE cuda_std_20)
endif()
target_link_libraries(own_kernel PRIVATE truevec::truevec)
