#include "core/plan/vectors.hpp"

namespace truevec::detail {
namespace {

RawView along(const Walk& walk, const void* data, std::int64_t Offsets::*array,
              bool is_used = true) {
  const Axis& fast = walk.axis[0];
  return is_used ? RawView{const_cast<void*>(data), fast.extent, fast.stride.*array} : RawView{};
}

}  // namespace

VectorMap first_run(const MapJob& job) {
  const int inputs = facts(job.op).inputs;
  return VectorMap{job.op,
                   job.type,
                   along(job.walk, job.x, &Offsets::x, inputs > 0),
                   along(job.walk, job.y, &Offsets::y, inputs > 1),
                   along(job.walk, job.out, &Offsets::out),
                   job.alpha,
                   job.beta};
}

std::optional<VectorMap> as_vector(const MapJob& job) {
  if (job.walk.rank > 1) return std::nullopt;
  return first_run(job);
}

std::optional<VectorReduce> as_vector(const ReduceJob& job) {
  const Operation& operation = facts(job.op);
  const Epilogue& epilogue = job.epilogue;
  const bool suits_form =
      epilogue.form == Form::partial
          ? operation.is_extreme() && job.inner.size > 0
          : !is_real(job.type) || epilogue.type == operation.result_type(job.type);
  if (job.by != By::axes || job.outer.size != 1 || job.inner.rank > 1 || operation.is_statistic() ||
      epilogue.skip_nan || epilogue.onto || !suits_form ||
      (operation.is_index() && job.inner.axis[0].stride.out != 1)) {
    return std::nullopt;
  }
  return VectorReduce{job.op,
                      job.type,
                      along(job.inner, job.x, &Offsets::x),
                      along(job.inner, job.y, &Offsets::y, operation.inputs > 1),
                      job.out,
                      epilogue};
}

}  // namespace truevec::detail
