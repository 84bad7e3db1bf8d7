# A shared library that takes a Context and leaves the choice of backends to the program.
cmake_minimum_required(VERSION 3.25)
project(core_only CXX)

find_package(truevec REQUIRED COMPONENTS core)
# A second call must do no harm.
find_package(truevec ${truevec_VERSION} EXACT REQUIRED)

add_library(mean SHARED mean.cpp)
target_link_libraries(mean PUBLIC truevec::core)
target_link_options(mean PRIVATE LINKER:--no-undefined)

add_executable(core_only main.cpp)
target_link_libraries(core_only PRIVATE mean truevec::truevec)
