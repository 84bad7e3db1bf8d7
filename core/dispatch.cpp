// Checks each call, simplifies its views, and sends it to the backend or through the pipeline.

#include <initializer_list>

#include "core/checks.hpp"
#include "core/engine.hpp"

namespace truevec::detail {
namespace {

/// Lets backends treat more calls as contiguous. `views` are those indexed together.
void simplify(const Shape& shape, std::initializer_list<RawView*> views) {
  bool backwards = !shape.positional;
  for (RawView* view : views) {
    if (view->size <= 1) view->stride = 1;
    if (view->size == 0) view->data = nullptr;
    backwards = backwards && (view->size == 0 || view->stride <= 0);
  }
  for (RawView* view : views) {
    if (!backwards || view->size == 0) continue;
    *view = slice(*view, shape.element_size, view->size - 1, view->size);
    view->stride = -view->stride;
  }
}

template <class Call>
bool needs_pipeline(const Backend& backend, const Call& call, const Shape& shape) {
  return call.out.memory != backend.memory ||
         (shape.inputs > 0 && call.x.memory != backend.memory) ||
         (shape.inputs > 1 && call.y.memory != backend.memory);
}

}  // namespace

void run(Context& context, const MapCall& given) {
  Engine& engine = Engine::of(context);
  const Shape shape = shape_of(given);
  check(*engine.backend, given, shape);
  if (given.out.size == 0) return;

  MapCall call = given;
  simplify(shape, {&call.x, &call.y, &call.out});
  if (needs_pipeline(*engine.backend, call, shape)) {
    engine.pipeline.run(call, shape);
  } else {
    engine.backend->map(main_lane, call);
  }
}

void run(Context& context, const ReduceCall& given) {
  Engine& engine = Engine::of(context);
  const Shape shape = shape_of(given);
  check(*engine.backend, given, shape);

  ReduceCall call = given;
  simplify(shape, {&call.x, &call.y});
  if (needs_pipeline(*engine.backend, call, shape)) {
    engine.pipeline.run(call, shape);
  } else {
    engine.backend->reduce(main_lane, call);
  }
}

}  // namespace truevec::detail
