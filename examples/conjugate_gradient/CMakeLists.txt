cmake_minimum_required(VERSION 3.25)
project(conjugate_gradient CXX)

find_package(truevec REQUIRED COMPONENTS mpi)

add_executable(conjugate_gradient conjugate_gradient.cpp)
target_link_libraries(conjugate_gradient PRIVATE truevec::mpi)
