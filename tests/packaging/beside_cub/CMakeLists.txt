# A C++-only program that links truevec and another library that uses CUB.
cmake_minimum_required(VERSION 3.25)
project(beside_cub CXX)

find_package(truevec REQUIRED)
find_package(CUDAToolkit REQUIRED)
add_subdirectory(neighbour)

add_executable(beside_cub main.cpp)
target_link_libraries(beside_cub PRIVATE neighbour truevec::truevec)
