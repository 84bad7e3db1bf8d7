#include "core/signature.hpp"

#include "core/ops/reduce.hpp"

namespace truevec::detail {

Signature signature_of(const MapCall& call) {
  return {size_of(call.type), size_of(call.type), facts(call.op).inputs};
}

Signature signature_of(const ReduceCall& call) {
  std::size_t out_size = size_of(facts(call.op).result_type(call.type));
  if (call.form == Form::partial) {
    visit_reducer(call.op, call.type,
                  [&]<Reducer R>(R) { out_size = sizeof(typename R::Partial); });
  }
  return {size_of(call.type), out_size, facts(call.op).inputs};
}

}  // namespace truevec::detail
