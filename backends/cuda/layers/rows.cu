// Softmax, the norms and their gradients, each fused into one kernel that follows its recipe. A
// team of threads takes a row. A short row is read once and kept in registers. For a long one, each
// sum and each output reads it again, and works out the steps that it needs.

#include "backends/cuda/layers/layers.hpp"
#include "backends/cuda/layers/pieces.cuh"
#include "backends/cuda/layers/team_sum.cuh"
#include "backends/cuda/runtime/pdl.cuh"
#include "core/layers/step_job.hpp"
#include "core/ops/visit.hpp"

namespace truevec::detail::cuda {
namespace {

/// A value for each element of a long row: `make(share)` works out a piece of them.
template <class Make>
struct Deferred {
  Make make;
};

template <class Make>
__device__ auto piece_of(const Deferred<Make>& values, const Share& share) {
  return values.make(share);
}
template <class Values>
__device__ const Values& piece_of(const Values& values, const Share& /*share*/) {
  return values;
}

template <class Value>
__device__ Value element_of(const Piece<Value>& piece, int i) {
  return piece.value[i];
}
template <std::floating_point Value>
__device__ Value element_of(Value of_row, int /*i*/) {
  return of_row;
}

template <class Step, class... Inputs>
__device__ Piece<StepResult<Step>> apply_to_pieces(const Share& share, const Inputs&... inputs) {
  Piece<StepResult<Step>> piece{};
#pragma unroll
  for (int quad = 0; quad < piece_size; quad += 4) {
    if (quad >= share.count) break;
#pragma unroll
    for (int i = quad; i < quad + 4; ++i) piece.value[i] = Step::apply(element_of(inputs, i)...);
  }
  return piece;
}

/// It may miss a NaN, which spoils the row's sum anyway.
struct Greatest {
  float value;
  __device__ void merge(const Greatest& other) { value = fmaxf(value, other.value); }
};

template <bool Kept>
class FusedRows {
 public:
  __device__ FusedRows(const RowJob& job, const RowPlan& plan)
      : job_(job),
        plan_(plan),
        member_(threadIdx.x & (plan.team - 1)),
        row_(team_number(plan.team)),
        length_(row_ < job.rows.size ? static_cast<int>(job.length) : 0),
        at_(job.rows.at(length_ > 0 ? row_ : 0)) {}

  __device__ auto x() const { return input(job_.x, at_.x); }
  __device__ auto y() const { return input(job_.y, at_.y); }
  __device__ auto weight() const { return input(job_.weight, 0); }
  __device__ auto bias() const { return input(job_.bias, 0); }
  __device__ double saved(int which) const {
    const AnyVector& vector = job_.saved[which];
    if (vector.data == nullptr || length_ == 0) return vector.constant;
    return load_number(vector.type, vector.data, row_ * vector.stride);
  }
  __device__ double count() const { return static_cast<double>(job_.length); }
  __device__ double parameter() const { return job_.parameter; }
  __device__ bool centred() const { return job_.centred; }
  __device__ static double number(double value) { return value; }

  template <class Step, class... Inputs>
  __device__ auto map(Step /*step*/, const Inputs&... inputs) const {
    if constexpr ((std::floating_point<Inputs> && ...)) {
      return Step::apply(inputs...);
    } else {
      return values([=](const Share& share) {
        return apply_to_pieces<Step>(share, piece_of(inputs, share)...);
      });
    }
  }

  template <class Values>
  __device__ float greatest(const Values& terms) const {
    Greatest top{steps::minus_infinity};
    for_each_element(terms, [&](float term) { top.merge({term}); });
    merge_team<most_team_threads>(top, plan_.team);
    return top.value;
  }

  template <class Result, class Values>
  __device__ Result sum(Result /*type*/, const Values& terms) const {
    using Bounds = std::conditional_t<sizeof(Result) == 8, Estimate, Interval>;
    return bit_cast<Result>(static_cast<Bits<Result>>(team_sum<Bounds>(
        type_of<Result>, plan_.team, [&](const auto& add) { for_each_element(terms, add); })));
  }

  template <class Step, class... Inputs>
  __device__ void write(Step step, const Inputs&... inputs) const {
    if (job_.out.data != nullptr) put(job_.out, at_.out, map(step, inputs...));
  }
  template <class Step, class... Inputs>
  __device__ void write_terms(Step step, const Inputs&... inputs) const {
    if (job_.terms != nullptr)
      put({job_.terms, Type::f32, 1, 0}, row_ * job_.length, map(step, inputs...));
  }
  __device__ void save(double first, double second) const {
    if (member_ != 0 || length_ == 0) return;
#pragma unroll 1
    for (int i = 0; i < 2; ++i) {
      const AnyVector& vector = job_.saved[i];
      if (vector.data != nullptr)
        store_number(vector.type, vector.data, row_ * vector.stride, i == 0 ? first : second);
    }
  }

 private:
  __device__ Share share(int start) const {
    return {start, length_, plan_.team, member_, plan_.quads};
  }

  template <class Make>
  __device__ auto values(const Make& make) const {
    if constexpr (Kept) {
      return make(share(0));
    } else {
      return Deferred<Make>{make};
    }
  }

  __device__ auto input(const AnyVector& vector, std::int64_t origin) const {
    return values([vector = &vector, origin](const Share& share) {
      if (vector->data != nullptr)
        return load_piece(share, vector->type, vector->data, origin, vector->stride);
      Piece<float> piece;
#pragma unroll
      for (float& value : piece.value) value = static_cast<float>(vector->constant);
      return piece;
    });
  }

  template <class Values, class Visit>
  __device__ void for_each_piece(const Values& values, const Visit& visit) const {
    if constexpr (Kept) {
      visit(share(0), values);
    } else {
#pragma unroll 1
      for (int start = 0; start < length_; start += piece_size * plan_.team)
        visit(share(start), piece_of(values, share(start)));
    }
  }

  template <class Values, class Visit>
  __device__ void for_each_element(const Values& values, const Visit& visit) const {
    for_each_piece(values, [&](const Share& own, const auto& piece) {
#pragma unroll
      for (int i = 0; i < piece_size; ++i) {
        if (i >= own.count) break;
        visit(piece.value[i]);
      }
    });
  }

  template <class Values>
  __device__ void put(const AnyVector& vector, std::int64_t origin, const Values& values) const {
    for_each_piece(values, [&](const Share& own, const auto& piece) {
      store_piece(own, piece, vector.type, vector.data, origin, vector.stride);
    });
  }

  const RowJob& job_;
  const RowPlan& plan_;
  int member_;
  std::int64_t row_;
  /// 0 for a team past the last row.
  int length_;
  Offsets at_;
};

template <Recipe Which, bool Kept>
__global__ void __launch_bounds__(most_team_threads,
                                  Which == Recipe::norm_gradient || !Kept ? 1 : 2)
    follow_recipe(const __grid_constant__ RowJob job, const __grid_constant__ RowPlan plan) {
  const FusedRows<Kept> rows(job, plan);
  pdl_wait();
  follow<Which>(rows);
}

}  // namespace

bool launch_fused(const Launch& launch, const RowJob& job) {
  const RowPlan plan = plan_rows(launch, job);
  visit_enum<Recipe::count>(job.recipe, [&](auto recipe) {
    constexpr Recipe which = decltype(recipe)::value;
    launch_pdl(launch, plan.kept ? follow_recipe<which, true> : follow_recipe<which, false>,
               with_wide_sum(plan.grid), job, plan);
  });
  return true;
}

}  // namespace truevec::detail::cuda
