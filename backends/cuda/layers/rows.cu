// Softmax, the norms and their gradients, each fused into one kernel that follows its recipe. A
// team of threads takes a row. A short row is read once and kept in registers. For a long one, each
// sum and each output reads it again, and works out the steps that it needs. Sums have plain
// bounds. A team that those leave in doubt writes nothing, and starts again with sums that settle
// anything.

#include "backends/cuda/layers/layers.hpp"
#include "backends/cuda/layers/pieces.cuh"
#include "backends/cuda/layers/team_sum.cuh"
#include "backends/cuda/runtime/pdl.cuh"
#include "core/layers/step_job.hpp"
#include "core/ops/visit.hpp"

namespace truevec::detail::cuda {
namespace {

/// Values for the elements of a row that are worked out where they are used. `make(share)` loads
/// what a piece of them needs, and returns a function from an element's number to its value.
template <class Make>
struct Elements {
  Make make;
};

template <class Make>
__device__ Elements<Make> elements(const Make& make) {
  return {make};
}

template <class Value>
__device__ auto reader_of(const Piece<Value>& piece) {
  return [piece](int i) { return piece.value[i]; };
}

template <class Make>
__device__ auto reader_of(const Elements<Make>& values, const Share& share) {
  return values.make(share);
}
template <std::floating_point Value>
__device__ auto reader_of(Value of_row, const Share& /*share*/) {
  return [of_row](int /*i*/) { return of_row; };
}

template <class Step, class... Readers>
__device__ auto reader_of_step(const Readers&... readers) {
  return [=](int i) { return Step::apply(readers(i)...); };
}

/// Calls `visit(i, value)` for whole fours, so for up to three elements past the end.
template <class Reader, class Visit>
__device__ void for_each_element(const Share& share, const Reader& value, const Visit& visit) {
#pragma unroll
  for (int quad = 0; quad < piece_size; quad += 4) {
    if (quad >= share.count) break;
#pragma unroll
    for (int i = quad; i < quad + 4; ++i) visit(i, value(i));
  }
}

/// It may miss a NaN, which spoils the row's sum anyway.
struct Greatest {
  float value;
  __device__ void merge(const Greatest& other) { value = fmaxf(value, other.value); }
};

enum class Pass { kept, streamed, careful };

template <Pass Which>
class FusedRows {
 public:
  __device__ FusedRows(const RowJob& job, const RowPlan& plan, bool wanted = true)
      : job_(job),
        plan_(plan),
        member_(threadIdx.x & (plan.team - 1)),
        row_(team_number(plan.team)),
        length_(wanted && row_ < job.rows.size ? static_cast<int>(job.length) : 0),
        at_(job.rows.at(length_ > 0 ? row_ : 0)) {}

  [[nodiscard]] __device__ bool in_doubt() const { return in_doubt_; }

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
      return elements(
          [=](const Share& own) { return reader_of_step<Step>(reader_of(inputs, own)...); });
    }
  }

  template <class Values>
  __device__ auto keep(const Values& values) const {
    if constexpr (Which == Pass::kept) {
      const auto value = reader_of(values, share(0));
      Piece<decltype(value(0))> piece{};
      for_each_element(share(0), value, [&](int i, auto each) { piece.value[i] = each; });
      return held(piece);
    } else {
      return values;
    }
  }

  template <class Values>
  __device__ float greatest(const Values& terms) const {
    Greatest top{steps::minus_infinity};
    for_each_term(terms, top.value, [&](float term) { top.merge({term}); });
    merge_team<most_team_threads>(top, plan_.team);
    return top.value;
  }

  template <class Result, class Values>
  __device__ Result sum(Result /*type*/, const Values& terms) {
    // The few floats of a kept row mostly add up in a double without error.
    constexpr bool two_words = sizeof(Result) == 8 && Which != Pass::kept;
    return sum_in<Result, std::conditional_t<two_words, Estimate, Interval>>(terms);
  }
  template <class Values>
  __device__ double short_sum(const Values& terms) {
    return steps::Shortened::apply(sum_in<double, ShortInterval>(terms));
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
    if (member_ != 0 || length_ == 0 || in_doubt_) return;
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

  template <class Value>
  __device__ static auto held(const Piece<Value>& piece) {
    return elements([piece](const Share& /*share*/) { return reader_of(piece); });
  }

  __device__ static Piece<float> load(const AnyVector& vector, std::int64_t origin,
                                      const Share& own) {
    if (vector.data != nullptr)
      return load_piece(own, vector.type, vector.data, origin, vector.stride);
    Piece<float> piece;
#pragma unroll
    for (float& value : piece.value) value = static_cast<float>(vector.constant);
    return piece;
  }

  __device__ auto input(const AnyVector& vector, std::int64_t origin) const {
    if constexpr (Which == Pass::kept) {
      return held(load(vector, origin, share(0)));
    } else {
      return elements([vector = &vector, origin](const Share& own) {
        return reader_of(load(*vector, origin, own));
      });
    }
  }

  template <class Values, class Visit>
  __device__ void for_each_piece(const Values& values, const Visit& visit) const {
    if constexpr (Which == Pass::kept) {
      visit(share(0), reader_of(values, share(0)));
    } else {
#pragma unroll 1
      for (int start = 0; start < length_; start += piece_size * plan_.team)
        visit(share(start), reader_of(values, share(start)));
    }
  }

  /// `idle` stands for what lies past the end.
  template <class Values, class Visit>
  __device__ void for_each_term(const Values& values, float idle, const Visit& visit) const {
    for_each_piece(values, [&](const Share& own, const auto& value) {
      for_each_element(own, value,
                       [&](int i, auto term) { visit(i % 4 == 0 || i < own.count ? term : idle); });
    });
  }

  template <class Result, class Bounds, class Values>
  __device__ Result sum_in(const Values& terms) {
    const auto add_terms = [&](const auto& add) { for_each_term(terms, 0, add); };
    Rounded sum{0, true};
    if constexpr (Which == Pass::careful) {
      sum.bits = team_sum<Bounds>(type_of<Result>, plan_.team, add_terms);
    } else {
      sum = bounded_team_sum<Bounds>(type_of<Result>, plan_.team, add_terms);
    }
    in_doubt_ |= !sum.settled;
    return bit_cast<Result>(static_cast<Bits<Result>>(sum.bits));
  }

  template <class Values>
  __device__ void put(const AnyVector& vector, std::int64_t origin, const Values& values) const {
    if (in_doubt_) return;
    for_each_piece(values, [&](const Share& own, const auto& value) {
      store_piece(own, value, vector.type, vector.data, origin, vector.stride);
    });
  }

  const RowJob& job_;
  const RowPlan& plan_;
  int member_;
  std::int64_t row_;
  /// 0 for a team past the last row.
  int length_;
  Offsets at_;
  bool in_doubt_ = false;
};

/// It is out of line so that it takes no registers from the usual pass.
template <Recipe Which>
__device__ __noinline__ void follow_carefully(const RowJob& job, const RowPlan& plan, bool wanted) {
  FusedRows<Pass::careful> rows(job, plan, wanted);
  follow<Which>(rows);
}

template <Recipe Which, Pass First>
__global__ void __maxnreg__(Which == Recipe::norm_gradient ? 128 : 64)
    follow_recipe(const __grid_constant__ RowJob job, const __grid_constant__ RowPlan plan) {
  FusedRows<First> rows(job, plan);
  pdl_wait();
  follow<Which>(rows);
  if (__syncthreads_or(rows.in_doubt()) != 0) follow_carefully<Which>(job, plan, rows.in_doubt());
}

}  // namespace

bool launch_fused(const Launch& launch, const RowJob& job) {
  const RowPlan plan = plan_rows(launch, job);
  visit_enum<Recipe::count>(job.recipe, [&](auto recipe) {
    constexpr Recipe which = decltype(recipe)::value;
    launch_pdl(launch,
               plan.kept ? follow_recipe<which, Pass::kept> : follow_recipe<which, Pass::streamed>,
               with_wide_sum(plan.grid), job, plan);
  });
  return true;
}

}  // namespace truevec::detail::cuda
