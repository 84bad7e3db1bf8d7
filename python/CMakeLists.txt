find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
if(NOT SKBUILD)
  execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
    OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
endif()
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_core NOMINSIZE NB_SUPPRESS_WARNINGS
  src/accumulator.cpp src/call.cpp src/catalogue.cpp src/contexts.cpp src/copies.cpp src/elements.cpp
  src/elementwise.cpp src/errors.cpp src/grouping.cpp src/interpreter.cpp src/layers.cpp
  src/module.cpp src/operand.cpp src/partial.cpp src/products.cpp src/pytorch.cpp src/ranks.cpp
  src/reduction.cpp src/running_sums.cpp src/training.cpp)
truevec_target_defaults(_core)
target_link_libraries(_core PRIVATE truevec::truevec)
# Other modules in the process bring their own CUDA runtime, and must not bind to ours.
target_link_options(_core PRIVATE LINKER:--exclude-libs,ALL)

if(SKBUILD)
  install(TARGETS _core LIBRARY DESTINATION truevec COMPONENT python)
  return()
endif()

# The whole package, for PYTHONPATH.
set(package ${truevec_BINARY_DIR}/site/truevec)
set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})
add_custom_target(truevec_python ALL
  COMMAND ${CMAKE_COMMAND} -E copy_directory ${CMAKE_CURRENT_SOURCE_DIR}/truevec ${package})
add_dependencies(truevec_python _core)
