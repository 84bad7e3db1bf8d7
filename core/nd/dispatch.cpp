// Checks each call on arrays with several axes. One that comes down to vectors takes their path;
// the others go to the backend, with copies of the arrays that it cannot reach.

#include <list>

#include "core/engine.hpp"
#include "core/plan/plans.hpp"
#include "core/transfer/staging.hpp"

namespace truevec::detail {
namespace {

/// Brings the host arrays of a call to the device, and its result back.
class Visit {
 public:
  explicit Visit(Context& context) : context_(context) {}

  void input(RawArray& array, Type type) {
    if (array.memory == context_.memory()) return;
    copies_.emplace_back(context_, array, type).load();
    array = copies_.back().array();
  }

  void input(RawGrouping& rows) {
    const OneAxis vector(rows.indices);
    RawArray array = vector.array();
    input(array, rows.index_type);
    rows.indices = as_vector(array);
  }

  void output(RawArray& array, Type type, bool read) {
    if (array.memory == context_.memory()) return;
    result_ = &copies_.emplace_back(context_, array, type);
    if (read) result_->load();
    array = result_->array();
  }

  [[nodiscard]] bool moved() const { return !copies_.empty(); }

  /// It waits first, so that a failure leaves a host output as it was.
  void finish() {
    if (moved()) context_.synchronize();
    if (result_ != nullptr) result_->store();
  }

 private:
  Context& context_;
  std::list<Compact> copies_;
  Compact* result_ = nullptr;
};

RawView along(const Walk& walk, const void* data, std::int64_t stride, Memory memory) {
  return {const_cast<void*>(data), static_cast<std::size_t>(walk.size), stride, memory};
}

bool is_whole_vector(const GroupCall& call, const ReduceJob& job) {
  const Operation& operation = facts(call.op);
  return job.by == By::axes && job.outer.size == 1 && job.inner.rank == 1 &&
         !operation.is_statistic() && !call.options.skip_nan && !call.bias &&
         call.spill == nullptr && call.out_type == operation.result_type(call.type);
}

}  // namespace

void run(Context& context, const NdMapCall& call) {
  Backend& backend = *Engine::of(context).backend;
  const MapJob job = plan(backend, call);
  const int inputs = facts(call.op).inputs;
  if (job.walk.size == 0) return;
  if (job.walk.rank == 1) {
    const Offsets stride = job.walk.axis[0].stride;
    return run(
        context,
        MapCall{call.op, call.type,
                inputs > 0 ? along(job.walk, job.x, stride.x, call.x.memory) : RawView{},
                inputs > 1 ? along(job.walk, job.y, stride.y, call.y.memory) : RawView{},
                along(job.walk, job.out, stride.out, call.out.memory), call.alpha, call.beta});
  }

  NdMapCall there = call;
  Visit visit(context);
  if (inputs > 0) visit.input(there.x, call.type);
  if (inputs > 1) visit.input(there.y, call.type);
  visit.output(there.out, call.type, false);
  visit.moved() ? run(context, there) : backend.map_nd(job);
  visit.finish();
}

void run(Context& context, const GroupCall& call) {
  Backend& backend = *Engine::of(context).backend;
  const ReduceJob job = plan(backend, call);
  const bool two = facts(call.op).inputs > 1;
  if (is_whole_vector(call, job)) {
    const Offsets stride = job.inner.axis[0].stride;
    return run(context,
               ReduceCall{call.op,
                          call.type,
                          Form::rounded,
                          along(job.inner, job.x, stride.x, call.x.memory),
                          two ? along(job.inner, job.y, stride.y, call.y.memory) : RawView{},
                          {job.out, 1, 1, call.out.memory}});
  }
  const RawView& indices = call.grouping.indices;
  const bool unchecked = job.by != By::axes && indices.memory == Memory::device;
  if (job.by != By::axes && !unchecked) check_indices(job);
  if (call.lookup && call.lookup->indices.memory == Memory::host) check_columns(job);
  if (job.outputs() == 0 && !unchecked) return;

  GroupCall there = call;
  Visit visit(context);
  visit.input(there.x, call.type);
  if (two) visit.input(there.y, call.type);
  if (job.by != By::axes) visit.input(there.grouping);
  if (there.lookup) visit.input(*there.lookup);
  if (there.bias) visit.input(*there.bias, call.out_type);
  visit.output(there.out, call.out_type, call.onto);
  if (there.bias)
    run(context, NdMapCall{Op::copy, call.out_type, *there.bias, {}, there.out, {}, {}});
  backend.reduce_groups(visit.moved() ? plan(backend, there) : job);
  visit.finish();
}

void run(Context& context, const ScanCall& call) {
  Backend& backend = *Engine::of(context).backend;
  const std::optional<ScanJob> job = plan(backend, call);
  if (count_of(call.x.extents) == 0) return;

  ScanCall there = call;
  Visit visit(context);
  visit.input(there.x, call.type);
  visit.output(there.out, call.out_type, false);
  if (visit.moved()) {
    run(context, there);
  } else if (job) {
    backend.scan(*job);
  } else {
    Compact x(context, call.x, call.type, Compact::Order::c);
    Compact out(context, call.out, call.out_type, Compact::Order::c);
    x.load();
    run(context, ScanCall{call.type, call.out_type, x.array(), out.array(), std::nullopt});
    out.store();
  }
  visit.finish();
}

}  // namespace truevec::detail
