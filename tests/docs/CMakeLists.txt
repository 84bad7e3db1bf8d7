# The pages themselves need the Python package too, so scripts/test checks them after CTest.
if(NOT TRUEVEC_INSTALL)
  return()
endif()
find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)

add_test(NAME docs_checker COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/snippets_test.py)
set_tests_properties(docs_checker PROPERTIES
  ENVIRONMENT TRUEVEC_BUILD_DIR=${truevec_BINARY_DIR}
  LABELS consumer)
