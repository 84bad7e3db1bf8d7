#pragma once

// Reductions for an execution space with many light threads. One parallel_reduce runs the reducer
// and writes the result. A RealSum may leave it in doubt, so two more kernels follow, which return
// at once unless it did. The host decides nothing, and so never waits.

#include <algorithm>
#include <cstring>

#include "backends/kokkos/device_map.hpp"
#include "core/ops/reducers.hpp"

namespace truevec::detail::kokkos {

/// The bytes of any reducer. Kokkos compiles much for each type that it reduces, so it sees one.
struct AnyReducer {
  std::uint64_t words[3];

  template <Reducer R>
  KOKKOS_INLINE_FUNCTION static AnyReducer from(R reducer) {
    static_assert(sizeof reducer <= sizeof words);
    AnyReducer any{};
    memcpy(any.words, &reducer, sizeof reducer);
    return any;
  }

  template <Reducer R>
  [[nodiscard]] KOKKOS_INLINE_FUNCTION R as() const {
    const AnyReducer local = *this;
    R reducer;
    memcpy(&reducer, local.words, sizeof reducer);
    return reducer;
  }
};

/// How far the first pass over a RealSum got.
enum class Progress { written, exact, in_doubt };

/// The device memory that the kernels of one reduction share. It needs no initial value.
struct Scratch {
  /// A parallel_reduce is asynchronous only if its result stays on the device.
  AnyReducer result;
  Progress progress;
  WideSum<float> narrow;
  WideSum<double> wide;

  template <class Exact>
  KOKKOS_INLINE_FUNCTION Exact& sum() {
    if constexpr (std::is_same_v<Exact, WideSum<float>>) {
      return narrow;
    } else {
      return wide;
    }
  }
};

/// What a pass is to do. Work item i takes elements i, i + items and so on.
template <Reducer R>
struct Pass {
  Inputs<R> in;
  std::int64_t size;
  std::int64_t items;
  Scratch* scratch;

  /// For items of `share` elements or more, on a space that runs `threads` at once.
  Pass(const VectorReduce& call, Scratch* shared, std::int64_t share, std::int64_t threads)
      : in(call), size(call.x.size), scratch(shared) {
    // Whole groups keep every round of loads as aligned as the first.
    constexpr std::int64_t group = 256;
    // An item's WideSum takes this many elements without a carry.
    constexpr std::int64_t most = std::int64_t{1} << 26;
    // Half the threads have twice the registers each, and so all run at once.
    const std::int64_t wanted = std::max(std::min(size / share, threads / 2), size / most);
    items = std::max(group, wanted / group * group);
  }
};

template <Reducer R>
struct FirstPass {
  using value_type = AnyReducer;
  using T = typename R::Element;
  /// Each thread has up to 64 bytes in flight.
  static constexpr int batch = 16 / R::inputs / (sizeof(T) == 8 ? 2 : 1);

  Pass<R> pass;
  void* out;
  Epilogue epilogue;

  KOKKOS_INLINE_FUNCTION void init(AnyReducer& state) const { state = {}; }

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t item, AnyReducer& state) const {
    auto reducer = state.as<R>();
    const std::int64_t rest = add_batches<batch>(reducer, item);
    add_batches<1>(reducer, rest);
    state = AnyReducer::from(reducer);
  }

  KOKKOS_INLINE_FUNCTION void join(AnyReducer& state, const AnyReducer& other) const {
    auto reducer = state.as<R>();
    reducer.merge(other.as<R>());
    state = AnyReducer::from(reducer);
  }

  /// Kokkos calls it once, on the device, when all is joined.
  KOKKOS_INLINE_FUNCTION void final(AnyReducer& state) const {
    if constexpr (R::can_doubt) {
      pass.scratch->progress = conclude(state.as<R>());
    } else {
      state.as<R>().finish(epilogue, pass.size, out, 0);
    }
  }

 private:
  /// Returns the first index that it left.
  template <int Count>
  KOKKOS_INLINE_FUNCTION std::int64_t add_batches(R& reducer, std::int64_t index) const {
    for (; index + (Count - 1) * pass.items < pass.size; index += Count * pass.items) {
      T x[Count];
      T y[Count];
      TRUEVEC_UNROLL
      for (int i = 0; i < Count; ++i) {
        x[i] = pass.in.x(index + i * pass.items);
        y[i] = pass.in.y(index + i * pass.items);
      }
      add_all<Count>(reducer, x, y, index, pass.items);
    }
    return index;
  }

  KOKKOS_INLINE_FUNCTION Progress conclude(const R& reducer) const {
    if (reducer.finish(epilogue, pass.size, out, 0)) return Progress::written;
    auto& sum = pass.scratch->template sum<typename R::Exact>();
    for (std::int64_t& word : sum.word) word = 0;
    if (!reducer.estimate.is_exact()) return Progress::in_doubt;
    reducer.add_estimate(sum);
    return Progress::exact;
  }
};

/// Adds `own`, which is spent afterwards, to a sum that other threads are adding to.
template <class Result>
KOKKOS_INLINE_FUNCTION void add_atomically(WideSum<Result>& shared, WideSum<Result>& own) {
  constexpr int digits = WideSum<Result>::digits;
  // As a magnitude, most digits are zero and need no atomic operation.
  const std::int64_t sign = own.take_sign() ? -1 : 1;
  TRUEVEC_UNROLL_PARTLY
  for (int i = 0; i < WideSum<Result>::size; ++i) {
    if (own.word[i] == 0) continue;
    if (i < digits) {
      Kokkos::atomic_add(&shared.word[i], sign * own.word[i]);
    } else {
      Kokkos::atomic_fetch_or(&shared.word[i], own.word[i]);
    }
  }
}

template <Reducer R>
struct ExactPass {
  using Exact = typename R::Exact;
  /// Enough elements to outweigh an item's atomic additions.
  static constexpr int share = 64;

  Pass<R> pass;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t item) const {
    if (pass.scratch->progress != Progress::in_doubt || item >= pass.size) return;
    Exact own{};
    for (std::int64_t index = item; index < pass.size; index += pass.items) {
      R::add_exactly(own, pass.in.x(index), pass.in.y(index));
    }
    add_atomically(pass.scratch->template sum<Exact>(), own);
  }
};

template <class Exact>
struct WriteSum {
  Scratch* scratch;
  void* out;
  Epilogue epilogue;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t /*item*/) const {
    if (scratch->progress != Progress::written) write_sum(scratch->sum<Exact>(), epilogue, out);
  }
};

/// `scratch` is in use until `space` has done the work.
template <class Space>
void queue_reduce(const Space& space, const VectorReduce& call, Scratch* scratch) {
  const Kokkos::View<AnyReducer, typename Space::memory_space, Kokkos::MemoryUnmanaged> result(
      &scratch->result);
  const int threads = space.concurrency();
  visit_vector_reducer(call.op, call.type, [&]<Reducer R>(R) {
    using First = FirstPass<R>;
    const First first{{call, scratch, First::batch, threads}, call.out, call.epilogue};
    Kokkos::parallel_reduce("truevec::reduce", Items<Space>(space, 0, first.pass.items), first,
                            result);
    if constexpr (R::can_doubt) {
      const ExactPass<R> exact{{call, scratch, ExactPass<R>::share, threads}};
      Kokkos::parallel_for("truevec::exact", Items<Space>(space, 0, exact.pass.items), exact);
      const WriteSum<typename R::Exact> write{scratch, call.out, call.epilogue};
      Kokkos::parallel_for("truevec::round", Items<Space>(space, 0, 1), write);
    }
  });
}

}  // namespace truevec::detail::kokkos
