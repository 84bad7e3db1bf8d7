find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_core NOMINSIZE NB_SUPPRESS_WARNINGS
  src/accumulator.cpp src/call.cpp src/catalogue.cpp src/contexts.cpp src/elements.cpp
  src/elementwise.cpp src/errors.cpp src/interpreter.cpp src/layout.cpp src/module.cpp
  src/operand.cpp src/pytorch.cpp src/reduction.cpp)
truevec_target_defaults(_core)
target_link_libraries(_core PRIVATE truevec::truevec)
# Other modules in the process bring their own CUDA runtime, and must not bind to ours.
target_link_options(_core PRIVATE LINKER:--exclude-libs,ALL)

install(TARGETS _core LIBRARY DESTINATION truevec COMPONENT python)
