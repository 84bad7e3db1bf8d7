# The C interface is part of the library.
target_sources(truevec PRIVATE accumulator.cpp arrays.cpp context.cpp products.cpp ranks.cpp)
target_include_directories(truevec PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
