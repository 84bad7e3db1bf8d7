cmake_minimum_required(VERSION 3.25)
project(c_only C)

find_package(truevec REQUIRED)

add_executable(program main.c)
target_link_libraries(program PRIVATE truevec::truevec)
