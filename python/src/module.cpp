#include "python/src/module.hpp"

#include "python/src/imports.hpp"

NB_MODULE(_core, module) {
  using namespace truevec::python;
  // A daemon thread that is inside a call at exit still holds the function.
  nb::set_leak_warnings(false);
  load_imports();
  define_errors();
  define_catalogue(module);
  define_elementwise(module);
  define_products(module);
  define_layers(module);
  define_reduction(module);
  define_running_sums(module);
  define_accumulator(module);
  define_partial(module);
  define_ranks(module);
  define_training(module);
}
