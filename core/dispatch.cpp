#include "core/dispatch.hpp"

#include "core/transfer/streaming.hpp"

namespace truevec::detail {

namespace {

/// A backend on the host finishes each job, so it can tell at once of an integer that does not fit.
/// It tries the job first if the output holds terms, which would else be lost.
template <class Job>
void launch_integers(Backend& backend, Job& job, bool overwrites_terms,
                     void (Backend::*launch)(const Job&)) {
  const bool on_host = backend.memory == Memory::host;
  for (const bool trial : {true, false}) {
    if (trial && !(on_host && overwrites_terms)) continue;
    job.epilogue.checks_only = trial;
    job.epilogue.overflow = backend.overflow_flag();
    (backend.*launch)(job);
    if (on_host) backend.wait(main_queue);
  }
}

}  // namespace

void Engine::launch(ReduceJob job) const {
  if (facts(job.op).is_sum() && !is_real(job.epilogue.type))
    return launch_integers(*backend, job, job.epilogue.onto, &Backend::reduce);
  std::optional<MatmulJob> product = as_matmul(job);
  if (!product) return backend->reduce(job);
  product->probe = probe;
  backend->matmul(*product);
}

void Engine::launch(ScanJob job) const {
  is_real(job.type) ? backend->scan(job)
                    : launch_integers(*backend, job, job.x == job.out, &Backend::scan);
}

void run(Engine& engine, const MapJob& job, const Homes& homes) {
  if (job.walk.size == 0) return;
  if (homes == Homes(engine.backend->memory)) return engine.backend->map(main_queue, job);
  if (!engine.pipeline.map(job, homes)) stream(engine, job, homes);
}

void run(Engine& engine, const ReduceJob& job, const Homes& homes, std::size_t limit) {
  if (!has_work(job, homes)) return;
  homes == Homes(engine.backend->memory) ? engine.launch(job) : stream(engine, job, homes, limit);
}

void run(Context& context, const MapCall& call) {
  Engine& engine = Engine::of(context);
  run(engine, plan(*engine.backend, call), {engine.backend->memory, call, facts(call.op).inputs});
}

void run(Context& context, const ReduceCall& call) {
  Engine& engine = Engine::of(context);
  const ReduceJob job = plan(*engine.backend, call);
  const Homes homes(engine.backend->memory, call, facts(call.op).inputs);
  check_indices(job, homes);
  run(engine, job, homes, engine.pipeline.budget());
}

void run(Context& context, const ScanCall& call) {
  Engine& engine = Engine::of(context);
  const ScanPlan scan = plan(*engine.backend, call);
  const Homes homes(engine.backend->memory, call, 1);
  const ScanJob& job = scan.job;
  if (job.by != By::axes) check_indices(job.totals(), homes);
  if (scan.line.size * job.outer.size == 0) return;
  const bool ready = homes == Homes(engine.backend->memory) && scan.line.rank == 1 &&
                     call.carry == nullptr && (job.is_plain() || job.x != job.out);
  ready ? engine.launch(job) : stream(engine, scan, homes, call.carry);
}

AnyAccumulation run(Context& context, const TermsCall& call) {
  if (call.size > PTRDIFF_MAX)
    refuse("size is " + std::to_string(call.size) + ", which is 2^63 or more");
  return Engine::of(context).backend->sum_terms(call);
}

}  // namespace truevec::detail
