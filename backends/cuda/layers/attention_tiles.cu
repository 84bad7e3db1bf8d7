// A sweep of attention in tiles, as in FlashAttention, on the FP64 tensor cores. A warp has 16 rows
// of the output, and meets the other lines 32 at a time. It rounds each pair's products, makes the
// weights, and adds the weighted lines to sums that stay in registers. The forward sweep scales
// its sums down by a power of two when it meets a greater score.
//
// Products of floats are exact as doubles, so only additions err. u is 2^-53.

#include "backends/cuda/layers/attention.cuh"
#include "backends/cuda/layers/team_sum.cuh"
#include "backends/cuda/matmul/fp64_mma.cuh"
#include "backends/cuda/runtime/pdl.cuh"
#include "core/exact/chunk_bounds.hpp"
#include "core/ops/visit.hpp"

namespace truevec::detail::cuda {
namespace {

constexpr int others = SweepTiles::others;
/// Above any weight, however often it is scaled down.
constexpr float no_weight = -steps::minus_infinity;

extern __shared__ double2 shared[];

template <class T>
__device__ T* shared_at(int bytes) {
  return reinterpret_cast<T*>(reinterpret_cast<char*>(shared) + bytes);
}

/// One product again, by a whole warp in two words. If that leaves doubt it is NaN, and so is its
/// row.
__device__ __noinline__ float careful_product(const float* own, const double* other, int length) {
  Estimate sum{};
  for (int i = threadIdx.x % warp_size; i < length; i += warp_size) sum.add(own[i] * other[i]);
#pragma unroll 1
  for (int distance = 1; distance < warp_size; distance *= 2)
    sum.merge(from_lane_across(sum, distance));
  const Rounded product = settle(Type::f32, sum);
  return bit_cast<float>(product.settled ? static_cast<std::uint32_t>(product.bits) : ~0U);
}

/// Up to four neighbouring outputs. False if one is in doubt. A sum is rounded to a double before
/// it is multiplied, and each of those steps is monotonic, so equal ends settle it.
__host__ __device__ __noinline__ bool write_outputs(const HeadLines& out, std::int64_t at,
                                                    int count, double slack, double factor,
                                                    double a, double b, double c, double d) {
  const double sums[] = {a, b, c, d};
  bool settled = is_finite(slack);
  visit_real(out.type, [&]<class T>(T) {
    // Adding zero turns the -0 of an exact cancellation, rounded down, into +0.
    const auto bits = [&](double sum) {
      return bit_cast<Bits<T>>(from_double<T>(steps::Product::apply(sum + 0.0, factor)));
    };
    TRUEVEC_UNROLL
    for (int i = 0; i < 4 && sizeof(T) < 8; ++i) {
      if (i >= count) break;
      const Bits<T> lower = bits(Down::add(sums[i], -slack));
      settled &= is_finite(sums[i]) & (lower == bits(Up::add(sums[i], slack)));
      static_cast<Bits<T>*>(out.data)[at + i * out.stride] = lower;
    }
  });
  return settled;
}

/// A lane has 16 pairs of a tile, where `mma` puts them. Lane 4 g + t has the warp's rows g and
/// g + 8.
template <Sweep Which, int Columns>
class TileSweep {
  static constexpr bool by_query = is_by_query(Which);
  static constexpr bool forward = Which == Sweep::output;
  /// Which of the other lines are summed.
  static constexpr int summed = needs_slopes(Which) ? 0 : 1;
  using Pairs = Piece<float>;

 public:
  __device__ TileSweep(const AttentionJob& job, const SweepTiles& tiles)
      : job_(job),
        tiles_(tiles),
        head_(job, blockIdx.x / tiles.chunks % static_cast<unsigned>(job.all_heads())),
        first_column_(blockIdx.x % tiles.chunks * Columns) {
    // Under a causal mask the longest tiles start first.
    const unsigned block = by_query ? gridDim.x - 1 - blockIdx.x : blockIdx.x;
    first_row_ = block / tiles.chunks / static_cast<unsigned>(job.all_heads()) * tiles.rows;
  }

  __device__ void run(const DoubtfulRows& doubts) {
#pragma unroll 1
    for (int which = 0; which < 2 - summed; ++which) {
      load(head_.own(which), first_row_, tiles_.rows, job_.rows(), own(which), tiles_.padded[which],
           tiles_.own_pitch(which), own_sizes(which));
    }
    if constexpr (by_query) load_facts(first_row_, tiles_.rows);
    add_tiles();
    finish(doubts);
  }

 private:
  __device__ static int quad_lane() { return threadIdx.x % 4; }
  __device__ static int row_of(int half) {
    return threadIdx.x / warp_size * 16 + threadIdx.x % warp_size / 4 + 8 * half;
  }
  __device__ static int half_of(int pair) { return pair / 2 % 2; }
  __device__ static int other_of(int pair, int lane = quad_lane()) {
    return pair / 4 * 8 + 2 * lane + pair % 2;
  }

  __device__ float* own(int which) const { return shared_at<float>(tiles_.own_at[which]); }
  __device__ double* other(int which) const { return shared_at<double>(tiles_.other_at[which]); }
  __device__ QueryFacts* facts() const { return shared_at<QueryFacts>(tiles_.facts_at); }
  /// The greatest magnitude in each line.
  __device__ float* other_sizes(int which) const {
    return shared_at<float>(tiles_.sizes_at) + which * others;
  }
  __device__ float* own_sizes(int which) const { return other_sizes(2) + which * tiles_.rows; }

  /// Zeros fill the lines, and stand for those from `end` on.
  template <class Stored>
  __device__ void load(const HeadLines& lines, int first, int count, int end, Stored* to,
                       int padded, int pitch, float* sizes) const {
    constexpr int team = Columns / piece_size;
    const int apart = blockDim.x / team;
    // Two lines are on their way at once.
#pragma unroll 1
    for (int line = threadIdx.x / team; line < count; line += 2 * apart) {
      float size[2]{};
#pragma unroll 1
      for (int start = 0; start < padded; start += Columns) {
        Pairs pieces[2];
#pragma unroll
        for (int i = 0; i < 2; ++i) {
          const int next = line + i * apart;
          const int length = next < count && first + next < end ? lines.length : 0;
          pieces[i] =
              load_piece({start, length, team, static_cast<int>(threadIdx.x % team), true},
                         lines.type, lines.data, head_.at(lines, first + next), lines.stride);
        }
#pragma unroll
        for (int i = 0; i < 2; ++i) {
          if (line + i * apart >= count) break;
          put(pieces[i], to + (line + i * apart) * pitch + start + threadIdx.x % team * 4, size[i]);
        }
      }
#pragma unroll
      for (int i = 0; i < 2; ++i) {
#pragma unroll
        for (int distance = 1; distance < team; distance *= 2)
          size[i] = fmaxf(size[i], from_lane_across(size[i], distance));
        if (threadIdx.x % team == 0 && line + i * apart < count) sizes[line + i * apart] = size[i];
      }
    }
  }

  template <class Stored>
  __device__ static void put(const Pairs& piece, Stored* to, float& size) {
    constexpr int run = 16 / sizeof(Stored);
    struct alignas(16) Run {
      Stored value[run];
    };
#pragma unroll
    for (int i = 0; i < piece_size; i += run) {
      Run values;
#pragma unroll
      for (int j = 0; j < run; ++j) {
        values.value[j] = piece.value[i + j];
        size = fmaxf(size, fabsf(piece.value[i + j]));
      }
      *reinterpret_cast<Run*>(to + i / 4 * (Columns / 4) + i % 4) = values;
    }
  }

  __device__ void load_facts(int first, int count) const {
    if (static_cast<int>(threadIdx.x) >= count) return;
    const QueryFacts& query =
        head_.facts(::min(first + static_cast<int>(threadIdx.x), job_.queries - 1));
    facts()[threadIdx.x] = forward ? QueryFacts{query.unit, steps::minus_infinity} : query;
  }

  __device__ int query_of(int first, int pair) const {
    return by_query ? first_row_ + row_of(half_of(pair)) : first + other_of(pair);
  }
  __device__ int key_of(int first, int pair) const {
    return by_query ? first + other_of(pair) : first_row_ + row_of(half_of(pair));
  }
  __device__ const QueryFacts& facts_of(int pair) const {
    return facts()[by_query ? row_of(half_of(pair)) : other_of(pair)];
  }

  __device__ Pairs biases_of(int first) const {
    Pairs biases;
#pragma unroll
    for (int i = 0; i < piece_size; ++i)
      biases.value[i] = head_.edge(query_of(first, i), key_of(first, i));
    const HeadLines& mask = job_.mask;
    if (mask.data == nullptr) return biases;
    const Pairs given =
        fetch_floats<true>(mask.type, mask.data, [&](const auto* words, unsigned* bits) {
#pragma unroll
          for (int i = 0; i < piece_size; ++i) {
            const std::int64_t at =
                head_.at(mask, query_of(first, i)) + key_of(first, i) * mask.stride;
            if (biases.value[i] == 0) bits[i] = words[at];
          }
        });
#pragma unroll
    for (int i = 0; i < piece_size; ++i)
      biases.value[i] = head_.bias(given.value[i], biases.value[i]);
    return biases;
  }

  /// The block loads each tile that some row sees, and the warps of such rows add it.
  __device__ void add_tiles() {
    const int end = head_.end_of_others(::min(first_row_ + tiles_.rows, job_.rows()));
#pragma unroll 1
    for (int first = head_.first_other(first_row_); first < end; first += others) {
      const Pairs biases = biases_of(first);
      bool sees = false;
#pragma unroll
      for (const float bias : biases.value) sees |= bias != steps::minus_infinity;
      if (__syncthreads_or(sees) == 0) continue;
      if constexpr (!by_query) load_facts(first, others);
#pragma unroll 1
      for (int which = 0; which < 2; ++which) {
        load(head_.other(which), first, others, end, other(which), tiles_.padded[which],
             tiles_.other_pitch(which), other_sizes(which));
      }
      __syncthreads();
      if (__any_sync(all_lanes, sees)) add_tile(first, biases);
    }
  }

  /// Each exactly rounded, or else NaN.
  __device__ Pairs products(int which, const Pairs& biases) const {
    const int length = job_.of_key[which].length;
    const int own_pitch = tiles_.own_pitch(which);
    const int pitch = tiles_.other_pitch(which);
    const float* rows = own(which) + row_of(0) * own_pitch + 4 * quad_lane();
    const double* lines = other(which) + threadIdx.x % warp_size / 4 * pitch + 4 * quad_lane();
    double sums[4][4]{};
#pragma unroll 2
    for (int term = 0; term < length; term += 16) {
      const float4 a = *reinterpret_cast<const float4*>(rows + term);
      const float4 b = *reinterpret_cast<const float4*>(rows + 8 * own_pitch + term);
      const double x[] = {a.x, b.x, a.y, b.y, a.z, b.z, a.w, b.w};
#pragma unroll
      for (int j = 0; j < 4; ++j) {
        const auto* y = reinterpret_cast<const double2*>(lines + 8 * j * pitch + term);
        const double2 low = y[0];
        const double2 high = y[1];
        multiply_add<Rounding::nearest>(sums[j], x, {low.x, low.y, high.x, high.y});
      }
    }

    // The query's line was divided by its unit, so its magnitudes add to less than 1/2, and those
    // of the terms to less than half the greatest in the key's line. A line of zeros has no error.
    const auto reach = [&](float size, bool of_query) {
      if (!of_query) return double{size};
      return size > 0 ? chunk_error(length) / 2 * job_.probe.bound_scale : 0;
    };
    const double of_row[] = {reach(own_sizes(which)[row_of(0)], by_query),
                             reach(own_sizes(which)[row_of(1)], by_query)};
    Pairs rounded;
    unsigned doubts = 0;
#pragma unroll
    for (int i = 0; i < piece_size; ++i) {
      const double of_other = reach(other_sizes(which)[other_of(i)], !by_query);
      const double sum = sums[i / 4][i % 4];
      rounded.value[i] = static_cast<float>(Down::fma(-of_row[half_of(i)], of_other, sum));
      const auto upper = static_cast<float>(Up::fma(of_row[half_of(i)], of_other, sum));
      doubts |= unsigned{rounded.value[i] < upper && biases.value[i] != steps::minus_infinity} << i;
    }
    while (const unsigned lanes = __ballot_sync(all_lanes, doubts != 0)) {
      const int lane = __ffs(lanes) - 1;
      const int pair = __shfl_sync(all_lanes, __ffs(doubts) - 1, lane);
      const int row = threadIdx.x / warp_size * 16 + lane / 4 + 8 * half_of(pair);
      const float product = careful_product(
          own(which) + row * own_pitch, other(which) + other_of(pair, lane % 4) * pitch, length);
      if (lane != threadIdx.x % warp_size) continue;
      doubts &= doubts - 1;
#pragma unroll
      for (int i = 0; i < piece_size; ++i)
        rounded.value[i] = i == pair ? product : rounded.value[i];
    }
    return rounded;
  }

  /// It may miss a NaN, which leaves its row in doubt anyway.
  __device__ void raise_tops(const Pairs& rounded, const Pairs& biases) {
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      QueryFacts& query = facts()[row_of(half)];
      const double before = query.top;
      double top = before;
#pragma unroll
      for (int i = 0; i < piece_size; ++i) {
        if (half_of(i) != half) continue;
        const double score = steps::Score::apply(rounded.value[i], query.unit, biases.value[i]);
        if (score > top) top = score;
      }
      top = fmax(top, from_lane_across(top, 1));
      top = fmax(top, from_lane_across(top, 2));
      __syncwarp();
      if (quad_lane() == 0) query.top = top;
      const double drop = steps::whole(before) - steps::whole(top);
      if (drop < 0) scale_down(half, drop);
    }
    __syncwarp();
  }

  __device__ void scale_down(int half, double drop) {
    const bool gone = drop < steps::deepest_drop;
    const double factor = gone ? 0 : __hiloint2double((static_cast<int>(drop) + 1023) << 20, 0);
#pragma unroll
    for (double& sum : sums_[half]) sum *= factor;
    total_[half] = {total_[half].lower * factor, total_[half].upper * factor};
    drift_[half] *= factor;
    mass_[half] = __double2float_ru(mass_[half] * factor);
    least_[half] = gone ? no_weight : __double2float_rd(least_[half] * factor);
  }

  /// How far the scaled weights of a row may be from the true ones, in all. One that is 0 or normal
  /// is true. Else it and the true one were each rounded by at most 2^-150, which also dwarfs any
  /// underflow of a scaled double.
  __device__ double scaling_error(int half) const {
    const bool exact = least_[half] >= 0x1p-126F;
    return exact ? 0 : job_.others() * 0x1p-149 * job_.probe.bound_scale;
  }

  /// The tile's terms are summed apart, which errs by at most 33 u of their magnitudes. Adding that
  /// to a row's sum errs by u of the result.
  __device__ void add_tile(int first, const Pairs& biases) {
    Pairs weights = products(0, biases);
    const Pairs second = needs_slopes(Which) ? products(1, biases) : Pairs{};
    if constexpr (forward) raise_tops(weights, biases);
    double x[2][8];
#pragma unroll
    for (int i = 0; i < piece_size; ++i) {
      const float weight =
          pair_weight(Which, facts_of(i), weights.value[i], biases.value[i], second.value[i]);
      weights.value[i] = weight;
      x[i / 8][i / 4 % 2 * 4 + i % 2 * 2 + half_of(i)] = weight;
      if constexpr (forward) {
        total_[half_of(i)].add(double{weight});
        if (weight > 0) least_[half_of(i)] = fminf(least_[half_of(i)], weight);
        largest_ = fmaxf(largest_, other_sizes(summed)[other_of(i)]);
      }
      float& mass = mass_[half_of(i)];
      mass = __fmaf_ru(fabsf(weight), other_sizes(summed)[other_of(i)], mass);
    }
    if (Which == Sweep::query_gradient && job_.mask_gradient.data != nullptr && first_column_ == 0)
      write_mask_gradients(head_, first_row_, first, weights);

    const int pitch = tiles_.other_pitch(summed);
    const double* lines =
        other(summed) + 2 * quad_lane() * pitch + first_column_ + threadIdx.x % warp_size / 4 * 2;
    // The high words of doubles, which rank as floats do.
    float greatest[2]{};
#pragma unroll
    for (int block = 0; block < Columns / 16; ++block) {
      double parts[2][4]{};
#pragma unroll
      for (int step = 0; step < 2; ++step) {
        double2 y[4];
#pragma unroll
        for (int i = 0; i < 4; ++i) {
          y[i] = *reinterpret_cast<const double2*>(lines + (16 * step + i / 2 * 8 + i % 2) * pitch +
                                                   16 * block);
        }
        multiply_add<Rounding::nearest>(parts[0], x[step], {y[0].x, y[1].x, y[2].x, y[3].x});
        multiply_add<Rounding::nearest>(parts[1], x[step], {y[0].y, y[1].y, y[2].y, y[3].y});
      }
#pragma unroll
      for (int i = 0; i < 8; ++i) {
        double& sum = sums_[i % 4 / 2][4 * block + i % 2 * 2 + i / 4];
        sum += parts[i / 4][i % 4];
        greatest[i % 4 / 2] =
            fmaxf(greatest[i % 4 / 2], fabsf(__int_as_float(__double2hiint(sum))));
      }
    }
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      const int high = __float_as_int(greatest[half]);
      drift_[half] = Up::add(drift_[half], __hiloint2double(high, high == 0 ? 0 : -1));
    }
  }

  __device__ __noinline__ static void write_mask_gradients(SweptHead head, int first_row, int first,
                                                           Pairs slopes) {
    for (int i = 0; i < piece_size; ++i) {
      if (steps::is_hidden(slopes.value[i])) continue;
      head.write_mask_gradient(first_row + row_of(half_of(i)), first + other_of(i),
                               slopes.value[i]);
    }
  }

  __device__ void finish(const DoubtfulRows& doubts) {
#pragma unroll
    for (int half = 0; half < 2; ++half) {
#pragma unroll
      for (int distance = 1; distance < 4; distance *= 2) {
        mass_[half] = __fadd_ru(mass_[half], from_lane_across(mass_[half], distance));
        if constexpr (forward) {
          total_[half].merge(from_lane_across(total_[half], distance));
          least_[half] = fminf(least_[half], from_lane_across(least_[half], distance));
          largest_ = fmaxf(largest_, from_lane_across(largest_, distance));
        }
      }
      const double astray = scaling_error(half);
      total_[half].add({-astray, astray});
      const Rounded sum = settle(Type::f32, total_[half]);
      const auto total = bit_cast<float>(static_cast<std::uint32_t>(sum.bits));
      const double of_sums = Up::fma(mass_[half], chunk_error(others), drift_[half] * 0x1p-53);
      const double slack = Up::fma(astray, largest_, of_sums * job_.probe.bound_scale);
      const double factor = head_.factor(total);
      const int row = first_row_ + row_of(half);
      const HeadLines& out = job_.out;
      const std::int64_t at = head_.at(out, row);
      // A bit for each four columns.
      unsigned doubtful = sum.settled ? 0 : ~0U;
#pragma unroll
      for (int block = 0; block < Columns / 16; ++block) {
        const int column = first_column_ + 16 * block + 4 * quad_lane();
        const double* four = sums_[half] + 4 * block;
        const bool settled = write_outputs(out, at + column * out.stride,
                                           row < job_.rows() ? out.length - column : 0, slack,
                                           factor, four[0], four[1], four[2], four[3]);
        doubtful |= unsigned{!settled} << (4 * block + quad_lane());
      }
      doubtful |= from_lane_across(doubtful, 1);
      doubtful |= from_lane_across(doubtful, 2);
      if (quad_lane() != 0 || row >= job_.rows()) continue;
      if (doubtful != 0) {
        const int first = first_column_ + 4 * (__ffs(doubtful) - 1);
        const int end = first_column_ + ::min(4 * (32 - __clz(doubtful)), Columns);
        doubts.parts[atomicAdd(doubts.count, 1)] = {
            (head_.batch * job_.heads + head_.head) * job_.rows() + row, first,
            ::min(end, out.length) - first};
      } else if (forward && first_column_ == 0) {
        head_.facts(row).top = facts()[row_of(half)].top;
        head_.facts(row).total = total;
      }
    }
  }

  const AttentionJob& job_;
  const SweepTiles& tiles_;
  SweptHead head_;
  int first_column_;
  int first_row_;
  /// For each of the lane's two rows: four neighbouring columns of every 16.
  double sums_[2][Columns / 4]{};
  Interval total_[2]{};
  /// Bounds on the magnitudes of all terms, and on those of the sums after each tile.
  float mass_[2]{};
  double drift_[2]{};
  /// Of the forward sweep: each row's least weight but 0, and the largest element of the values.
  float least_[2]{no_weight, no_weight};
  float largest_ = 0;
};

template <Sweep Which, int Columns>
__global__ void __launch_bounds__(Columns == 64 && !needs_slopes(Which) ? 384 : 256)
    sweep_tiles(const __grid_constant__ AttentionJob job, const __grid_constant__ SweepTiles tiles,
                DoubtfulRows doubts) {
  pdl_wait();
  TileSweep<Which, Columns>(job, tiles).run(doubts);
}

}  // namespace

void launch_sweep_tiles(const Launch& launch, const AttentionJob& job, const SweepTiles& tiles,
                        DoubtfulRows doubts) {
  visit_enum<Sweep::count>(job.sweep, [&](auto sweep) {
    constexpr Sweep which = decltype(sweep)::value;
    launch_pdl(launch, tiles.columns == 64 ? sweep_tiles<which, 64> : sweep_tiles<which, 128>,
               tiles.grid, job, tiles, doubts);
  });
}

}  // namespace truevec::detail::cuda
