#include "backends/cpu/reduce/bounded_reduce.hpp"

#include <mutex>

#include "backends/cpu/reduce/term_sums.hpp"

namespace truevec::detail {
namespace {

/// Adds a slice to slot 0.
void add_slice(const VectorReduce& call, Adder<Lines> (*adder_for)(Fold, Type), Slice slice,
               TallyView tallies, Simd simd) {
  const Epilogue& epilogue = call.epilogue;
  constexpr std::int64_t buffer_size = 1024;
  const Type operand = operand_type(call.type, epilogue.type);
  const Adder<Lines> add = adder_for(epilogue.fold, operand);
  const bool two = facts(call.op).inputs > 1;
  const auto is_direct = [&](const RawView& view) {
    return view.stride == 1 && operand == call.type;
  };
  const std::int64_t step =
      is_direct(call.x) && (!two || is_direct(call.y)) ? slice.count : buffer_size;

  alignas(64) double buffers[2][buffer_size];
  for (std::int64_t done = 0; done < slice.count; done += step) {
    const std::int64_t count = std::min(step, slice.count - done);
    const auto operands = [&](const RawView& view, void* buffer) -> const void* {
      const void* first = advanced(view.data, (slice.first + done) * view.stride, call.type);
      if (is_direct(view)) return first;
      gatherer(call.type, operand)({first, view.stride}, static_cast<int>(count), buffer, simd);
      return buffer;
    };
    const void* x = operands(call.x, buffers[0]);
    add({x, two ? operands(call.y, buffers[1]) : x, count}, tallies, simd);
  }
}

}  // namespace

bool reduce_by_bounds(const VectorReduce& call, const Threads& threads, Simd simd) {
  const Epilogue& epilogue = call.epilogue;
  if (!has_first_pass(epilogue.fold) || !is_real(call.type) || epilogue.form != Form::rounded)
    return false;
  const std::int64_t size = call.x.size;
  const int pieces = threads.pieces(size);

  TwoWords total{};
  // The sum of the terms that have an operand which is not finite.
  double special = 0;
  Verdict verdict{};
  int waiting = pieces;
  std::mutex merging;
  threads.run(pieces, [&](int piece) {
    TwoWordsArray sum;
    sum.clear(1);
    double missing = 0;
    TwoWordsArray infinite;
    infinite.clear(1);
    // A part is still in the cache when it turns out to need a second look.
    for_each_part(slice_of(size, piece, pieces, 1024), std::int64_t{1} << 15, [&](Slice part) {
      add_slice(call, line_adder, part, {&sum, &missing}, simd);
      if (!is_finite(sum.high[0]))
        add_slice(call, infinity_adder, part, {&infinite, nullptr}, simd);
    });
    const std::lock_guard lock(merging);
    total.add(sum.get(0));
    special += missing > 0 ? NAN : infinite.high[0];
    if (--waiting > 0) return;
    const TwoWords number = epilogue.takes_root() ? root(total) : total;
    verdict = epilogue.is_fine() ? round_to<double>(number) : round_to<float>(number);
  });
  Interruption::check();
  if (special == 0 && verdict.doubt != 0) return false;
  epilogue.store(call.out, 0, special != 0 ? epilogue.non_finite(special) : verdict.bits);
  return true;
}

}  // namespace truevec::detail
