#include "cli/job.hpp"

#include <algorithm>
#include <cstdint>
#include <span>

#include "cli/inputs.hpp"
#include "cli/progress.hpp"
#include "cli/result.hpp"
#include "cli/stats.hpp"
#include "io/error.hpp"
#include "truevec/truevec.hpp"

namespace truevec::cli {
namespace {

/// Runs a job on one piece of its inputs after another.
template <Element T>
class Runner {
 public:
  Runner(const Job& job, const Inputs& inputs, Context& context, Stats& stats)
      : job_(job),
        inputs_(inputs),
        context_(context),
        stats_(stats),
        count_(io::count(inputs.layout.shape)) {}

  bool run() {
    switch (job_.operation) {
      case Operation::add:
        return add();
      case Operation::sum:
      case Operation::dot:
      case Operation::squared_distance:
        return deliver([&] { return accumulate().value(); });
      case Operation::norm:
      case Operation::distance:
        if constexpr (Real<T>) return deliver([&] { return accumulate().root(); });
        io::fail("norm and distance need a real element type, not ", io::name(io::type_of<T>),
                 "; dot and squared-distance take integers");
      case Operation::min:
      case Operation::max:
        return deliver([&] { return extreme().value; });
      case Operation::argmin:
      case Operation::argmax:
        break;
    }
    return deliver([&] { return extreme().index; });
  }

 private:
  using Piece = std::span<T>;

  struct Extreme {
    T value;
    std::int64_t index;
  };

  /// Calls `work(first, x, y)` for each piece. With one input, `y` is `x`.
  void for_each_piece(auto work) {
    const std::size_t piece = std::min(count_, piece_bytes / sizeof(T));
    std::vector<PinnedBuffer<T>> buffers;
    while (buffers.size() < inputs_.files.size()) buffers.emplace_back(context_, piece);
    stats_.finished(Stats::start);

    const std::size_t bytes_per_index = buffers.size() * sizeof(T);
    const Progress progress(count_ * bytes_per_index);
    for (std::size_t first = 0; first < count_; first += piece) {
      const std::size_t size = std::min(piece, count_ - first);
      for (std::size_t i = 0; i < buffers.size(); ++i) {
        inputs_.files[i].read(inputs_.layout.order, first, size, buffers[i].data());
      }
      stats_.finished(Stats::read);
      work(first, Piece(buffers.front().data(), size), Piece(buffers.back().data(), size));
      stats_.finished(Stats::compute);
      progress.show((first + size) * bytes_per_index);
    }
  }

  bool add() {
    Result result(job_, inputs_.layout);
    stats_.finished(Stats::write);
    for_each_piece([&](std::size_t, Piece x, Piece y) {
      truevec::add(context_, x, y, x);
      stats_.finished(Stats::compute);
      result.take(x.data(), x.size());
      stats_.finished(Stats::write);
    });
    return result.finish();
  }

  bool deliver(auto reduce) {
    Result result(job_, {io::type_of<decltype(reduce())>, {1}});
    stats_.finished(Stats::write);
    const auto value = reduce();
    result.take(&value, 1);
    return result.finish();
  }

  Accumulator<T> accumulate() {
    Accumulator<T> total;
    for_each_piece([&](std::size_t, Piece x, Piece y) {
      if (job_.operation == Operation::sum) {
        total.add(context_, x);
      } else if (job_.operation == Operation::dot || job_.operation == Operation::norm) {
        total.add_products(context_, x, y);
      } else {
        total.add_squared_differences(context_, x, y);
      }
    });
    return total;
  }

  Extreme extreme() {
    if (count_ == 0) {
      io::fail(job_.inputs.front(), ": the array is empty, so it has no least or greatest value");
    }
    const bool least = job_.operation == Operation::min || job_.operation == Operation::argmin;
    const auto find = [least](Context& context, Piece x) {
      return least ? argmin(context, x) : argmax(context, x);
    };

    std::vector<T> values;
    std::vector<std::int64_t> indices;
    for_each_piece([&](std::size_t first, Piece x, Piece) {
      const std::int64_t index = find(context_, x);
      values.push_back(x[index]);
      indices.push_back(static_cast<std::int64_t>(first) + index);
    });
    // The library chooses among the pieces too, so its rules for NaN, zeros and ties hold.
    Context host("cpu");
    return {least ? min(host, values) : max(host, values), indices[find(host, values)]};
  }

  const Job& job_;
  const Inputs& inputs_;
  Context& context_;
  Stats& stats_;
  std::size_t count_;
};

}  // namespace

bool run(const Job& job) {
  Stats stats;
  const Inputs inputs(job);
  stats.finished(Stats::read);
  Context context(job.backend, {.pipeline_streams = job.streams});
  stats.finished(Stats::start);
  const bool correct = io::with_type(
      inputs.layout.type, [&]<class T>(T) { return Runner<T>(job, inputs, context, stats).run(); });
  stats.finished(Stats::write);
  if (job.stats) stats.print(context, io::count(inputs.layout.shape));
  return correct;
}

}  // namespace truevec::cli
