# How every target of this project is compiled. Nothing here reaches a consumer.

option(TRUEVEC_WARNINGS_AS_ERRORS "Stop the build at a warning" OFF)

# Results must not depend on the flags of an enclosing project, so these come after them.
set(TRUEVEC_STRICT_MATH -fno-fast-math -ffp-contract=off -fno-math-errno)
# For loops that run inside DefaultFloatMode. It changes no value, but lets g++ compute both sides
# of a choice, without which it leaves many loops scalar.
set(TRUEVEC_UNTRAPPED_MATH -fno-trapping-math)

function(truevec_target_defaults target)
  list(JOIN TRUEVEC_STRICT_MATH "," host_math)
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_include_directories(${target} PRIVATE ${truevec_SOURCE_DIR})
  target_compile_options(${target} PRIVATE
    "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wshadow;${TRUEVEC_STRICT_MATH}>"
    "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wall,-Wextra,${host_math}>"
    "$<$<COMPILE_LANGUAGE:CUDA>:--fmad=false;--ftz=false;--prec-div=true;--prec-sqrt=true>")
  set_target_properties(${target} PROPERTIES
    CXX_EXTENSIONS OFF
    CXX_SCAN_FOR_MODULES OFF
    CUDA_STANDARD 20
    POSITION_INDEPENDENT_CODE ON
    COMPILE_WARNING_AS_ERROR ${TRUEVEC_WARNINGS_AS_ERRORS})
endfunction()

# A program, which is built into bin/ and installed.
function(truevec_add_program target name)
  add_executable(${target} ${ARGN})
  truevec_target_defaults(${target})
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME ${name}
    RUNTIME_OUTPUT_DIRECTORY ${truevec_BINARY_DIR}/bin
    INSTALL_RPATH "$ORIGIN/../${CMAKE_INSTALL_LIBDIR}")
  if(TRUEVEC_INSTALL)
    install(TARGETS ${target})
  endif()
endfunction()

# A GoogleTest program. CTest runs it as one test, because a GPU takes a second to start.
function(truevec_add_test target)
  add_executable(${target} ${ARGN})
  truevec_target_defaults(${target})
  target_link_libraries(${target} PRIVATE GTest::gtest_main)
  set_target_properties(${target} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${truevec_BINARY_DIR}/bin)
  add_test(NAME ${target} COMMAND ${target} --gtest_brief=1)
endfunction()
