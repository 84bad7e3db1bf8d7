#include "core/shape.hpp"

#include "core/ops/map.hpp"
#include "core/ops/reduce.hpp"

namespace truevec::detail {

Shape shape_of(const MapCall& call) {
  Shape shape;
  visit_map(call, [&]<class Functor>(Functor) {
    shape.element_size = shape.out_size = sizeof(typename Functor::Element);
    shape.inputs = Functor::inputs;
  });
  return shape;
}

Shape shape_of(const ReduceCall& call) {
  Shape shape;
  visit_reducer(call.op, call.type, [&]<class Reducer>(Reducer) {
    shape = {.element_size = sizeof(typename Reducer::Element),
             .out_size = call.finish == Finish::partial ? sizeof(typename Reducer::Partial)
                                                        : sizeof(typename Reducer::Result),
             .inputs = Reducer::inputs,
             .positional = is_positional<Reducer>};
    shape.needs_elements = requires { typename Reducer::Rank; };
  });
  return shape;
}

}  // namespace truevec::detail
