#include "backends/cuda/chain.cuh"
#include "backends/cuda/cursor.cuh"
#include "backends/cuda/products/products.hpp"
#include "core/products/bounds.hpp"

namespace truevec::detail::cuda {
namespace {

/// A block takes this many lines, with a team for each.
constexpr int lines = 16;
constexpr int team = 32;

template <class T>
__global__ void __launch_bounds__(lines* team)
    survey_lines(const __grid_constant__ Product product, LineFacts* facts) {
  constexpr int batch = 64 / sizeof(Compute<T>);
  __shared__ LineSurvey surveys[team][lines + 1];
  join_chain();
  const bool for_distances = product.job.ending.fold != Fold::products;
  const std::int64_t down = divide_up(product.factor[0].lines, lines);
  const std::int64_t each = down + divide_up(product.factor[1].lines, lines);
  for (std::int64_t task = blockIdx.x; task < product.batches * each; task += gridDim.x) {
    const std::int64_t number = quotient(task, each);
    const int side = task - number * each < down ? 0 : 1;
    const Factor& factor = product.factor[side];
    const bool along = factor.runs_along();
    const int slot = along ? threadIdx.x / team : threadIdx.x % lines;
    const int member = along ? threadIdx.x % team : threadIdx.x / lines;
    const std::int64_t line = (task - number * each - side * down) * lines + slot;
    const Offsets origin = product.origin(number);

    Cursor<const T> cursor(static_cast<const T*>(factor.data) + (side == 0 ? origin.x : origin.y) +
                               line * factor.line_stride + member * factor.term_stride,
                           team * factor.term_stride);
    LineSurvey survey = LineSurvey::empty();
    const int terms = line < factor.lines ? static_cast<int>(product.terms) : 0;
    for (int left = terms - member; left > 0; left -= batch * team) {
      T x[batch]{};
#pragma unroll
      for (int i = 0; i < batch; ++i) cursor.take(x[i], i * team < left);
#pragma unroll
      for (int i = 0; i < batch; ++i) survey.add(widen(x[i]), for_distances);
    }
#pragma unroll 1
    for (int half = team / 2; half > 0; half /= 2) {
      if (member >= half && member < 2 * half) surveys[member][slot] = survey;
      __syncthreads();
      if (member < half) survey.merge(surveys[member + half][slot]);
    }
    if (member == 0 && terms > 0) facts[product.first_line(number, side) + line] = survey.facts();
    __syncthreads();
  }
}

}  // namespace

void launch_survey(const Launch& launch, const Product& product, LineFacts* facts) {
  const std::int64_t tasks = product.batches * (divide_up(product.factor[0].lines, lines) +
                                                divide_up(product.factor[1].lines, lines));
  visit_type(product.job.type, [&]<class T>(T) {
    if constexpr (Real<T>) {
      launch_chained(launch, survey_lines<T>,
                     {std::min<std::int64_t>(tasks, 1 << 20), lines * team}, product, facts);
    }
  });
}

}  // namespace truevec::detail::cuda
