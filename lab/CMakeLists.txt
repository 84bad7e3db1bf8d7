find_package(nlohmann_json 3.10 REQUIRED)

# Static, with io/ inside and nothing to link after it, so that -ltruevec_lab is all a lab needs.
add_library(truevec_lab STATIC
  arguments.cpp arrays.cpp events.cpp paths.cpp solution.cpp timers.cpp
  $<TARGET_OBJECTS:truevec_io>)
add_library(truevec::lab ALIAS truevec_lab)
truevec_target_defaults(truevec_lab)
target_include_directories(truevec_lab
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
  PRIVATE ${truevec_SOURCE_DIR}/core/include)
target_link_libraries(truevec_lab PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
# The headers are C++11, so a lab keeps its own standard.
set_target_properties(truevec_lab PROPERTIES
  EXPORT_NAME lab
  INTERFACE_COMPILE_FEATURES cxx_std_11)

if(TRUEVEC_INSTALL)
  install(TARGETS truevec_lab EXPORT truevec INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(DIRECTORY include/ TYPE INCLUDE)
endif()

add_library(truevec_lab_program OBJECT programs/program.cpp)
truevec_target_defaults(truevec_lab_program)
target_link_libraries(truevec_lab_program PUBLIC truevec::lab truevec::truevec)
# [TIME] lines name their source file.
target_compile_options(truevec_lab_program PUBLIC
  -fmacro-prefix-map=${CMAKE_CURRENT_SOURCE_DIR}/programs/=)

truevec_add_program(VectorAdd VectorAdd programs/vector_add.cpp)
truevec_add_program(StreamVectorAdd StreamVectorAdd programs/stream_vector_add.cpp)
truevec_add_program(ListReduction ListReduction programs/list_reduction.cpp)
foreach(program VectorAdd StreamVectorAdd ListReduction)
  target_link_libraries(${program} PRIVATE truevec_lab_program)
endforeach()

if(TRUEVEC_HAS_CUDA)
  add_subdirectory(${truevec_SOURCE_DIR}/examples/streams_lab streams_lab)
endif()
