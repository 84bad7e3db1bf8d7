#pragma once

// A narrow real arrives in the time of about ten integer instructions, and a reducer spends them
// all on looking for NaNs and absent terms. So `add_quickly` first tries a whole batch without
// looking. If it returns false it has changed nothing. `index_of(i)` tells where term i stands.

#include "backends/cuda/reduce/batch.cuh"

namespace truevec::detail::cuda {

template <class T>
concept NarrowReal = Real<T> && Format<T>::has_exact_products;

template <Reducer R>
__device__ bool add_quickly(R& /*state*/, const Batch<R>& /*batch*/, const Epilogue& /*epilogue*/,
                            const auto& /*index_of*/) {
  return false;
}

/// Terms that can cancel need bounds that coincide, which products of `float`s seldom give.
template <class Terms, NarrowReal T>
__device__ bool add_quickly(GroupSum<Terms, T>& state, const Batch<GroupSum<Terms, T>>& batch,
                            const Epilogue& epilogue, const auto& /*index_of*/) {
  if (Terms::can_cancel ? Terms::degree * Format<T>::digits > 24 : epilogue.is_fine()) return false;
  Interval bounds{};
  batch.for_each([&](T x, T y) { Terms::bound(bounds, widen(x), widen(y)); });
  if constexpr (Terms::can_cancel) {
    if (!bounds.is_point()) return false;
    state.sum.estimate.add(bounds.lower);
  } else {
    if (!(bounds.lower <= bounds.upper)) return false;
    state.sum.estimate.add(bounds);
  }
  state.count += batch.count;
  return true;
}

template <NarrowReal T>
__device__ bool add_quickly(GroupMoments<T>& state, const Batch<GroupMoments<T>>& batch,
                            const Epilogue& epilogue, const auto& /*index_of*/) {
  if (epilogue.is_fine() || batch.count % batch.size != 0) return false;
  Interval sum{};
  Interval squares{};
  Bits<T> in_some = 0;
  auto in_all = static_cast<Bits<T>>(~0U);
  batch.for_each([&](T x, T /*y*/) {
    Values::bound(sum, widen(x), 0);
    Squares::bound(squares, widen(x), 0);
    in_some |= bit_cast<Bits<T>>(x);
    in_all &= bit_cast<Bits<T>>(x);
  });
  if (!sum.is_point()) return false;
  state.sum.add(sum.lower);
  state.squares.add(squares);
  state.count += batch.count;
  state.ones |= in_some;
  state.zeros |= static_cast<Bits<T>>(~in_all);
  return true;
}

template <Fold Which, NarrowReal T>
__device__ bool add_quickly(PairSums<Which, T>& state, const Batch<PairSums<Which, T>>& batch,
                            const Epilogue& epilogue, const auto& /*index_of*/) {
  using Sums = Formula<Which>;
  if (epilogue.is_fine()) return false;
  Interval bounds[Sums::sums]{};
  batch.for_each([&](T x, T y) {
    Sums::for_each(
        [&](auto terms, int number) { terms.bound(bounds[number], widen(x), widen(y)); });
  });
  // A NaN in either input reaches the first sum or the last.
  if (!(bounds[0].lower <= bounds[0].upper &&
        bounds[Sums::sums - 1].lower <= bounds[Sums::sums - 1].upper))
    return false;
#pragma unroll
  for (int i = 0; i < Sums::sums; ++i) state.sums[i].add(bounds[i]);
  state.count += batch.count;
  return true;
}

#if __CUDA_ARCH__ >= 800
/// PTX's `max.NaN` passes a NaN on, and puts +0 above -0.
template <NarrowReal T>
__device__ bool add_quickly(GroupExtreme<T>& state, const Batch<GroupExtreme<T>>& batch,
                            const Epilogue& epilogue, const auto& index_of) {
  if (batch.count % batch.size != 0) return false;
  const float sign = epilogue.wants_greatest() ? 1 : -1;
  float greatest = sign * widen(batch.x[0].element[0]);
  batch.for_each([&](T x, T /*y*/) {
    asm("max.NaN.f32 %0, %0, %1;" : "+f"(greatest) : "f"(sign * widen(x)));
  });
  if (greatest != greatest) return false;
  const T best = narrow<T>(sign * greatest);
  int place = 0;
  if (epilogue.wants_index()) {
#pragma unroll
    for (int i = batch.terms - 1; i >= 0; --i) {
      const T x = batch.x[i / batch.size].element[i % batch.size];
      place = bit_cast<Bits<T>>(x) == bit_cast<Bits<T>>(best) ? i : place;
    }
  }
  state.template add<1>(&best, &best, 1, {index_of(place), 1}, epilogue);
  return true;
}
#endif

/// Adds a batch of at least one term. The indices of neighbours in a pack are `index_step` apart.
template <Reducer R>
__device__ void add_batch(R& state, const Batch<R>& batch, const Epilogue& epilogue,
                          const auto& index_of, std::int64_t index_step) {
  constexpr int size = Batch<R>::size;
  if (!epilogue.skip_nan && add_quickly(state, batch, epilogue, index_of)) return;
  const unsigned mask = ~0U >> (32 - batch.count);
  batch.for_each_pack([&](int k) {
    state.template add<size>(batch.x[k].element, batch.y[k].element, mask >> k * size,
                             {index_of(k * size), index_step}, epilogue);
  });
}

}  // namespace truevec::detail::cuda
