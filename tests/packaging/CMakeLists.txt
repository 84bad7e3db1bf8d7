if(NOT TRUEVEC_INSTALL)
  return()
endif()
find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)

foreach(suite Installed Languages InstalledCuda Packages Leaks Subdirectory Fetched Shared)
  add_test(NAME packaging_${suite}
    COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/packaging_test.py -v ${suite})
  set_tests_properties(packaging_${suite} PROPERTIES
    ENVIRONMENT "TRUEVEC_BUILD_DIR=${truevec_BINARY_DIR};CXX=${CMAKE_CXX_COMPILER}"
    LABELS consumer
    SKIP_RETURN_CODE 77)
endforeach()
