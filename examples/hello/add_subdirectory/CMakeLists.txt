cmake_minimum_required(VERSION 3.25)
project(hello CXX)

set(TRUEVEC_FOLDER ${CMAKE_CURRENT_SOURCE_DIR}/../../.. CACHE PATH "A copy of truevec's source")
add_subdirectory(${TRUEVEC_FOLDER} truevec)

add_executable(hello ../hello.cpp)
target_link_libraries(hello PRIVATE truevec::truevec)
