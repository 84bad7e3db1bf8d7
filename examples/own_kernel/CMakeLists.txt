cmake_minimum_required(VERSION 3.25)
project(own_kernel CXX CUDA)

find_package(truevec REQUIRED)

add_executable(own_kernel own_kernel.cu)
target_link_libraries(own_kernel PRIVATE truevec::truevec)
