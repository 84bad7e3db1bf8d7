add_executable(streams_lab streams_lab.cu)
target_link_libraries(streams_lab PRIVATE truevec::lab)
set_target_properties(streams_lab PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
