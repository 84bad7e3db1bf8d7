// Checks each call, simplifies its views, and sends it to the backend or through the pipeline.

#include <initializer_list>

#include "core/checks.hpp"
#include "core/engine.hpp"
#include "core/plan/arguments.hpp"

namespace truevec::detail {
namespace {

/// Lets backends treat more calls as contiguous. `views` are those indexed together.
void simplify(const Operation& operation, const Signature& signature,
              std::initializer_list<RawView*> views) {
  bool backwards = !operation.is_index();
  for (RawView* view : views) {
    if (view->size <= 1) view->stride = 1;
    if (view->size == 0) view->data = nullptr;
    backwards = backwards && (view->size == 0 || view->stride <= 0);
  }
  for (RawView* view : views) {
    if (!backwards || view->size == 0) continue;
    *view = slice(*view, signature.element_size, view->size - 1, view->size);
    view->stride = -view->stride;
  }
}

template <class Call>
bool needs_pipeline(const Backend& backend, const Call& call, const Signature& signature) {
  return call.out.memory != backend.memory ||
         (signature.inputs > 0 && call.x.memory != backend.memory) ||
         (signature.inputs > 1 && call.y.memory != backend.memory);
}

}  // namespace

void run(Context& context, const MapCall& given) {
  Engine& engine = Engine::of(context);
  const Signature signature = signature_of(given);
  check(*engine.backend, given, signature);
  if (given.out.size == 0) return;

  MapCall call = given;
  simplify(facts(call.op), signature, {&call.x, &call.y, &call.out});
  if (needs_pipeline(*engine.backend, call, signature)) {
    engine.pipeline.run(call, signature);
  } else {
    engine.backend->map(main_queue, call);
  }
}

void run(Context& context, const ReduceCall& given) {
  Engine& engine = Engine::of(context);
  const Signature signature = signature_of(given);
  check(*engine.backend, given, signature);

  ReduceCall call = given;
  simplify(facts(call.op), signature, {&call.x, &call.y});
  if (needs_pipeline(*engine.backend, call, signature)) {
    engine.pipeline.run(call, signature);
  } else {
    engine.backend->reduce(main_queue, call);
  }
}

AnyPartial run(Context& context, const TermsCall& call) {
  if (call.size > PTRDIFF_MAX)
    refuse("size is " + std::to_string(call.size) + ", which is 2^63 or more");
  return Engine::of(context).backend->sum_terms(call);
}

}  // namespace truevec::detail
