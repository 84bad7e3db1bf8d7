cmake_minimum_required(VERSION 3.25)
project(hello CXX)

set(TRUEVEC_URL file://${CMAKE_CURRENT_SOURCE_DIR}/../../.. CACHE STRING "truevec's git repository")
set(TRUEVEC_TAG main CACHE STRING "The tag, branch or commit to build")

include(FetchContent)
FetchContent_Declare(truevec GIT_REPOSITORY ${TRUEVEC_URL} GIT_TAG ${TRUEVEC_TAG})
FetchContent_MakeAvailable(truevec)

add_executable(hello ../hello.cpp)
target_link_libraries(hello PRIVATE truevec::truevec)
