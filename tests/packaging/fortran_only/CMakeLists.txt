cmake_minimum_required(VERSION 3.25)
project(fortran_only Fortran)

find_package(truevec REQUIRED COMPONENTS fortran)

add_executable(program main.f90)
target_link_libraries(program PRIVATE truevec::fortran)
