cmake_minimum_required(VERSION 3.25)
project(hello CXX)

find_package(truevec REQUIRED)

add_executable(hello ../hello.cpp)
target_link_libraries(hello PRIVATE truevec::truevec)
