cmake_minimum_required(VERSION 3.25)
project(energy C CXX Fortran)

find_package(truevec REQUIRED COMPONENTS fortran)
find_package(MPI REQUIRED)
find_package(OpenMP REQUIRED)

add_executable(energy_cpp energy.cpp)
target_link_libraries(energy_cpp PRIVATE truevec::mpi OpenMP::OpenMP_CXX)

add_executable(energy_c energy.c)
target_link_libraries(energy_c PRIVATE truevec::truevec MPI::MPI_C OpenMP::OpenMP_C)

add_executable(energy_fortran energy.f90)
target_link_libraries(energy_fortran PRIVATE truevec::fortran MPI::MPI_Fortran OpenMP::OpenMP_Fortran)
