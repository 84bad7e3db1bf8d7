#include "backends/cuda/matmul/pack.cuh"
#include "backends/cuda/primitives/block_merge.cuh"
#include "backends/cuda/primitives/cursor.cuh"

namespace truevec::detail::cuda {
namespace {

/// A block has a team of threads for each of its lines.
constexpr int surveyors = 512;
constexpr int largest_team = 128;

template <class T>
__global__ void __launch_bounds__(surveyors, 2)
    survey_lines(const __grid_constant__ MatmulJob product, PackedOperands packed, int team) {
  constexpr int batch = 64 / sizeof(Compute<T>);
  // A row for each member, with one more than the lines to spread them over the banks.
  __shared__ RowStats surveys[surveyors + largest_team];
  const int lines = surveyors / team;
  pdl_wait();
  if (blockIdx.x == 0 && threadIdx.x == 0) *packed.again = 0;
  const bool for_distances = product.job.epilogue.fold != Fold::products;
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
    RowStats survey = RowStats::empty();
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
      if (member >= half && member < 2 * half) surveys[member * (lines + 1) + slot] = survey;
      __syncthreads();
      if (member < half) survey.merge(surveys[(member + half) * (lines + 1) + slot]);
    }
    if (member == 0 && terms > 0)
      packed.facts[product.first_line(number, side) + line] = survey.facts();
    __syncthreads();
  }
}

/// A block cuts this many bricks of one strip, with a thread for each pair of elements of one.
constexpr int bricks_at_once = 4;
constexpr int cutters = Brick::lines * Brick::terms / 2;

template <class T>
__global__ void __launch_bounds__(cutters)
    pack_operands(const __grid_constant__ MatmulJob product,
                  const __grid_constant__ PackedOperands packed, bool second) {
  constexpr int terms = bricks_at_once * Brick::terms;
  constexpr int each = 2 * bricks_at_once;
  // The padding spreads the bricks over the banks.
  __shared__ Compute<T> values[bricks_at_once][2 * cutters + 1];
  __shared__ double tops[2 * cutters];
  pdl_wait();
  if (second && *packed.again == 0) return;
  for_each_item(packed.joint_size, [&](std::int64_t i) { packed.joint[i] = 0; });
  const Slicing slicing = packed.slicing(product);
  const std::int64_t runs = divide_up(packed.steps, bricks_at_once);
  const std::int64_t strips = packed.strips[0] + packed.strips[1];
  for (std::int64_t task = blockIdx.x; task < product.batches * strips * runs; task += gridDim.x) {
    const std::int64_t number = quotient(task, runs);
    const std::int64_t batch = quotient(number, strips);
    const int side = number - batch * strips < packed.strips[0] ? 0 : 1;
    const std::int64_t strip = number - batch * strips - side * packed.strips[0];
    const int step = static_cast<int>(task - number * runs) * bricks_at_once;
    const Factor& factor = product.factor[side];
    const Offsets origin = product.origin(batch);
    const int lines_left =
        static_cast<int>(::min(factor.lines - strip * Brick::lines, std::int64_t{Brick::lines}));
    const int terms_left = static_cast<int>(product.terms) - step * Brick::terms;

    const bool along = factor.runs_along();
    const auto line = [&](int i) -> int {
      return along ? threadIdx.x / terms + i * (cutters / terms) : threadIdx.x % Brick::lines;
    };
    const auto term = [&](int i) -> int {
      return along ? threadIdx.x % terms
                   : threadIdx.x / Brick::lines + i * (cutters / Brick::lines);
    };
    Cursor<const T> cursor(
        static_cast<const T*>(factor.data) + (side == 0 ? origin.x : origin.y) +
            (strip * Brick::lines + line(0)) * factor.line_stride +
            (step * Brick::terms + term(0)) * factor.term_stride,
        (line(1) - line(0)) * factor.line_stride + (term(1) - term(0)) * factor.term_stride);
    T x[each]{};
#pragma unroll
    for (int i = 0; i < each; ++i) cursor.take(x[i], line(i) < lines_left && term(i) < terms_left);
    __syncthreads();
    if (packed.levels > 1) {
      const int own = threadIdx.x % Brick::lines;
      const LineFacts* facts =
          packed.facts + product.first_line(batch, side) + strip * Brick::lines;
      const double top = own < lines_left ? facts[own].top : 0;
      for (int i = threadIdx.x / Brick::lines; i < Brick::terms; i += cutters / Brick::lines)
        tops[Brick::index(side, own, i)] = top;
    }
#pragma unroll
    for (int i = 0; i < each; ++i)
      values[term(i) / Brick::terms][Brick::index(side, line(i), term(i) % Brick::terms)] =
          widen(x[i]);
    __syncthreads();

    const int pair = 2 * threadIdx.x;
    for (int brick = 0; brick < ::min(bricks_at_once, packed.steps - step); ++brick) {
      const auto store = [&](Piece piece, double2 both) {
        Brick& target = packed.of(side, batch, strip, piece)[step + brick];
        reinterpret_cast<double2&>(target.element[pair]) = both;
      };
      double2 rest{values[brick][pair], values[brick][pair + 1]};
      for (int cuts = 1; cuts < packed.levels; ++cuts) {
        if (side == 1) store({cuts - 1, false}, rest);
        const double2 slice{slicing.cut(rest.x, tops[pair], {cuts, true}, cuts),
                            slicing.cut(rest.y, tops[pair + 1], {cuts, true}, cuts)};
        store({cuts, true}, slice);
        rest = {rest.x - slice.x, rest.y - slice.y};
      }
      store({packed.levels - 1, false}, rest);
    }
  }
}

}  // namespace

void launch_survey(const Launch& launch, const MatmulJob& product, const PackedOperands& packed) {
  // Merging costs a team as much as a batch does. So it halves while it has no batch for each
  // member, to a warp while the lines fill the GPU, and to a 32-byte sector while they fill it
  // twice over.
  const std::int64_t all_lines = product.first_line(product.batches, 0);
  int team = largest_team;
  while ((team > 4 && product.terms <= 8 * team) ||
         (team > warp_size && all_lines * team > std::int64_t{launch.multiprocessors} * 1024) ||
         (team > 8 && all_lines * team >= std::int64_t{launch.multiprocessors} * 8192)) {
    team /= 2;
  }
  const int lines = surveyors / team;
  const std::int64_t tasks = product.batches * (divide_up(product.factor[0].lines, lines) +
                                                divide_up(product.factor[1].lines, lines));
  visit_type(product.job.type, [&]<class T>(T) {
    if constexpr (Real<T>) {
      launch_pdl(launch, survey_lines<T>, {std::min<std::int64_t>(tasks, 1 << 20), surveyors},
                 product, packed, team);
    }
  });
}

void launch_packing(const Launch& launch, const MatmulJob& product, const PackedOperands& packed,
                    bool second) {
  const std::int64_t tasks = product.batches * (packed.strips[0] + packed.strips[1]) *
                             divide_up(packed.steps, bricks_at_once);
  visit_type(product.job.type, [&]<class T>(T) {
    if constexpr (Real<T>) {
      launch_pdl(launch, pack_operands<T>, grid_for(launch, tasks * cutters, cutters), product,
                 packed, second);
    }
  });
}

}  // namespace truevec::detail::cuda
