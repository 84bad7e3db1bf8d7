# Each fuzzer is a test, on a plain driver. ./run puts the same ones on libFuzzer.
add_library(truevec_fuzz_driver OBJECT driver.cpp)
truevec_target_defaults(truevec_fuzz_driver)

foreach(reader npy sums text)
  set(fuzzer ${reader}_fuzzer)
  add_executable(${fuzzer} ${fuzzer}.cpp)
  truevec_target_defaults(${fuzzer})
  target_link_libraries(${fuzzer} PRIVATE truevec_fuzz_driver truevec_io truevec::core)
  set_target_properties(${fuzzer} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${truevec_BINARY_DIR}/bin)

  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${reader})
  add_test(NAME ${fuzzer}
    COMMAND ${fuzzer} ${CMAKE_CURRENT_SOURCE_DIR}/seeds/${reader} 3
    WORKING_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${reader})
  set_tests_properties(${fuzzer} PROPERTIES LABELS fuzz TIMEOUT 120)
endforeach()
