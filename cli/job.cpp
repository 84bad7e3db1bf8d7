#include "cli/job.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "cli/inputs.hpp"
#include "cli/progress.hpp"
#include "cli/result.hpp"
#include "cli/stats.hpp"
#include "io/error.hpp"
#include "truevec/buffer.hpp"
#include "truevec/detail/total.hpp"

namespace truevec::cli {
namespace {

using detail::RawView;

/// Room for one element of any type.
using Word = std::int64_t;

/// Runs a job on one piece of its inputs after another.
class Runner {
 public:
  Runner(const Job& job, Inputs& inputs, Context& context, Stats& stats)
      : job_(job), inputs_(inputs), info_(inputs.info), context_(context), stats_(stats) {}

  bool map() {
    Result result(job_, info_);
    stats_.finished(Stats::write);
    result.prepare_for(inputs_.tiling);
    for (io::Reader& file : inputs_.files) file.prepare_for(inputs_.tiling);
    stats_.finished(Stats::read);
    for_each_piece([&](const io::Box& box, RawView x, RawView y) {
      detail::run(context_, detail::MapCall{job_.operation.op, info_.type, x, y, x, {}, {}});
      stats_.finished(Stats::compute);
      result.take(box, x.data);
      stats_.finished(Stats::write);
    });
    return result.finish();
  }

  bool reduce() {
    const io::ArrayInfo scalar{job_.operation.result_type(info_.type), {1}};
    Result result(job_, scalar);
    stats_.finished(Stats::write);
    detail::Total<> total(job_.operation.op, info_.type);
    for_each_piece([&](const io::Box& box, RawView x, RawView y) { add(total, box, x, y); });
    if (!total.has_result()) {
      io::fail(job_.inputs.front(), ": the array is empty, so it has no least or greatest value");
    }
    Word value = 0;
    total.write(detail::Form::rounded, &value);
    result.take(io::whole(scalar.shape), &value);
    return result.finish();
  }

 private:
  /// Calls `work(box, x, y)` for each piece. With one input, `y` is empty.
  void for_each_piece(auto work) {
    const io::Tiling& tiling = inputs_.tiling;
    const std::size_t element = io::size_of(info_.type);
    const std::size_t words =
        (io::count(tiling.tile()) * element + sizeof(Word) - 1) / sizeof(Word);
    std::vector<PinnedBuffer<Word>> buffers;
    while (buffers.size() < inputs_.files.size()) buffers.emplace_back(context_, words);
    stats_.finished(Stats::start);

    const std::size_t bytes_per_index = buffers.size() * element;
    const Progress progress(io::count(info_.shape) * bytes_per_index);
    for (std::size_t number = 0, done = 0; number < tiling.size(); ++number) {
      const io::Box box = tiling[number];
      std::array<RawView, 2> views;
      for (std::size_t i = 0; i < buffers.size(); ++i) {
        views[i] = {buffers[i].data(), io::count(box.shape)};
        inputs_.files[i].read(box, info_.order, views[i].data);
      }
      stats_.finished(Stats::read);
      work(box, views[0], views[1]);
      stats_.finished(Stats::compute);
      done += views[0].size;
      progress.show(done * bytes_per_index);
    }
  }

  void add(detail::Total<>& total, const io::Box& box, RawView x, RawView y) {
    const io::Shape shape = io::squeezed(info_.shape);
    std::size_t first = io::position_of(box.corner, shape, info_.order);
    if (job_.operation.is_index() && io::run_length(box.shape, shape, info_.order) != x.size) {
      // The box's indices have gaps, so only its winner enters, at its own index.
      std::int64_t winner = 0;
      detail::run(context_,
                  detail::ReduceCall{
                      job_.operation.op, info_.type, detail::Form::rounded, x, y, {&winner, 1}});
      first += io::position_of(io::indices_of(winner, box.shape, info_.order), shape, info_.order);
      x = {static_cast<std::byte*>(x.data) + winner * io::size_of(info_.type), 1};
    }
    total.add(context_, x, y, first);
  }

  const Job& job_;
  Inputs& inputs_;
  const io::ArrayInfo& info_;
  Context& context_;
  Stats& stats_;
};

void check_type(const Job& job, io::Type type) {
  if (job.operation.takes(type)) return;
  std::vector<std::string> refusing;
  for (const detail::Operation& operation : detail::operations) {
    if (is_command(operation) && !operation.takes(type))
      refusing.push_back(command_name(operation));
  }
  io::fail(io::listed(refusing, "and"), " need a real element type, not ", io::name(type));
}

}  // namespace

std::string command_name(const detail::Operation& operation) {
  std::string name(operation.name);
  std::ranges::replace(name, '_', '-');
  return name;
}

bool run(const Job& job) {
  Stats stats;
  Inputs inputs(job);
  check_type(job, inputs.info.type);
  stats.finished(Stats::read);
  Context context(job.backend, {.pipeline_streams = job.streams});
  stats.finished(Stats::start);
  Runner runner(job, inputs, context, stats);
  const bool correct = job.operation.is_reduction() ? runner.reduce() : runner.map();
  stats.finished(Stats::write);
  if (job.stats) stats.print(context, io::count(inputs.info.shape));
  return correct;
}

}  // namespace truevec::cli
