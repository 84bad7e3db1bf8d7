// Prefix sums of lines whose elements are neighbours, in one pass. The lines are laid end to end
// and cut into tiles, whatever their length. A tile waits in shared memory for the sum before it.

#include "backends/cuda/primitives/async_copy.cuh"
#include "backends/cuda/scan/look_back.cuh"

namespace truevec::detail::cuda {
namespace {

constexpr int threads = 256;
constexpr int warps = threads / warp_size;
/// Each thread takes this many packs of 16 bytes in a row. The number is odd, so that threads meet
/// in no bank, and large, so that tiles are taken no faster than they can look back.
constexpr int packs = 11;

template <class Wide>
constexpr int per_thread = packs * 16 / sizeof(Wide);
template <class Wide>
constexpr int per_tile = threads* per_thread<Wide>;

constexpr std::int64_t room_words =
    (DeviceWorkspace::counter_bytes - sizeof(ScanCounters)) / sizeof(std::uint64_t);

struct Tiles {
  /// All elements, line after line.
  Walk walk;
  /// Whether the input, and the output, is one aligned array of `Wide`.
  bool x_plain;
  bool out_plain;
  /// Null if no line crosses from one tile to the next.
  void* notices;
};

template <class Wide>
struct alignas(16) Quad {
  static constexpr int size = 16 / sizeof(Wide);
  Wide element[size];
};

__global__ void blank_notices(std::uint64_t* words, std::int64_t count) {
  pdl_wait();
  for_each_item(count, [&](std::int64_t i) { words[i] = 0; });
}

/// A warp moves its own part of the tile, so it needs to wait for no other.
template <class Wide>
__device__ void load_part(Quad<Wide>* part, const ScanJob& job, const Tiles& tiles,
                          std::int64_t first, int count) {
  const int lane = threadIdx.x % warp_size;
  __syncwarp();
  const int whole = tiles.x_plain ? count / Quad<Wide>::size : 0;
  const auto* source = reinterpret_cast<const Quad<Wide>*>(static_cast<const Wide*>(job.x) + first);
#pragma unroll
  for (int k = 0; k < packs; ++k) {
    if (const int at = k * warp_size + lane; at < whole) start_copy(part + at, source + at);
  }
  close_copies();
#pragma unroll 4
  for (int i = whole * Quad<Wide>::size + lane; i < warp_size * per_thread<Wide>; i += warp_size) {
    reinterpret_cast<Wide*>(part)[i] =
        i < count ? Running<Wide>::load(job.type, job.x, tiles.walk.at(first + i).x) : 0;
  }
  finish_copies<0>();
  __syncwarp();
}

template <class Wide>
__device__ void store_part(const Quad<Wide>* part, const ScanJob& job, const Tiles& tiles,
                           std::int64_t first, int count) {
  const int lane = threadIdx.x % warp_size;
  __syncwarp();
  const int whole = tiles.out_plain ? count / Quad<Wide>::size : 0;
  auto* target = reinterpret_cast<Quad<Wide>*>(static_cast<Wide*>(job.out) + first);
#pragma unroll
  for (int k = 0; k < packs; ++k) {
    if (k * warp_size + lane < whole) target[k * warp_size + lane] = part[k * warp_size + lane];
  }
#pragma unroll 1
  for (int i = whole * Quad<Wide>::size + lane; i < count; i += warp_size) {
    job.epilogue.store(
        job.out, tiles.walk.at(first + i).out,
        bit_cast<typename Running<Wide>::Word>(reinterpret_cast<const Wide*>(part)[i]));
  }
}

/// Adds a thread's elements to `sum`, which starts afresh with each line, and calls `visit` on each
/// in turn. The first line has `left` elements to go.
template <bool Stores, class Wide, class State, class Visit>
__device__ void run_through(Quad<Wide>* own, State& sum, int left, int length, const Visit& visit) {
#pragma unroll 1
  for (int k = 0; k < packs; ++k) {
    Quad<Wide> quad = own[k];
#pragma unroll
    for (Wide& element : quad.element) {
      if (left == 0) {
        sum = {};
        left = length;
      }
      --left;
      sum.add(element);
      visit(element);
    }
    if (Stores) own[k] = quad;
  }
}

/// The sum of a thread's elements in their last line. Those of `float`s nearly always fit a double.
template <class Wide>
__device__ Running<Wide> own_sum(Quad<Wide>* own, int left, int length) {
  if constexpr (std::is_same_v<Wide, float>) {
    Interval bounds{};
    run_through<false>(own, bounds, left, length, [](Wide) {});
    if (bounds.is_point() && is_finite(bounds.upper)) return {{bounds.upper, {}}, 0};
  }
  Running<Wide> sum{};
  run_through<false>(own, sum, left, length, [](Wide) {});
  return sum;
}

/// Replaces `float`s by their prefixes with bounds of one word each, a third of the work of a
/// `Running`. False if they did not settle all. The upper bound of a zero is +0, as it should be.
__device__ bool settle_quickly(Quad<float>* own, Interval bounds, int left, int length) {
  bool settled = true;
  run_through<true>(own, bounds, left, length, [&](float& element) {
    element = static_cast<float>(bounds.upper);
    settled &= element == static_cast<float>(bounds.lower);
  });
  return settled;
}

template <class Wide>
__global__ void __launch_bounds__(threads, 4)
    scan_tiles(const __grid_constant__ ScanJob job, const __grid_constant__ Tiles tiles,
               ScanCounters* counters) {
  using Sum = Running<Wide>;
  constexpr int each = per_thread<Wide>;
  constexpr int per_warp = warp_size * each;
  __shared__ Quad<Wide> tile_data[threads * packs];
  __shared__ Sum of_warp[warps];
  __shared__ Sum before_tile;
  __shared__ std::int64_t ticket;
  // A tile's ticket is near its block's number, so its elements can be on their way meanwhile.
  if (const std::int64_t first = std::int64_t{blockIdx.x} * per_tile<Wide>;
      tiles.x_plain && first + per_tile<Wide> <= tiles.walk.size) {
    const auto* bytes = reinterpret_cast<const char*>(static_cast<const Wide*>(job.x) + first);
    for (unsigned at = threadIdx.x * 128; at < sizeof tile_data; at += threads * 128)
      asm volatile("prefetch.global.L2 [%0];" ::"l"(bytes + at));
  }
  pdl_wait();
  auto* notices = static_cast<TileNotices<Wide>*>(tiles.notices);
  if (threadIdx.x == 0)
    ticket = notices != nullptr ? atomicInc(&counters->tile_tickets, gridDim.x - 1) : blockIdx.x;
  __syncthreads();
  const std::int64_t tile = ticket;
  const int lane = threadIdx.x % warp_size;
  const int warp = threadIdx.x / warp_size;
  const std::int64_t warp_first = tile * per_tile<Wide> + warp * per_warp;
  const int count = static_cast<int>(
      ::max(::min(tiles.walk.size - warp_first, std::int64_t{per_warp}), std::int64_t{0}));
  Quad<Wide>* part = tile_data + warp * warp_size * packs;
  load_part(part, job, tiles, warp_first, count);

  // Nothing in a tile reaches back or ahead further than this, which keeps the sums below in 32
  // bits.
  constexpr std::int64_t far = 2 * per_tile<Wide>;
  const auto behind = [&](std::int64_t index) {
    return index - quotient(index, job.line.extent) * job.line.extent;
  };
  const std::int64_t position = behind(warp_first + lane * each);
  const int length = static_cast<int>(::min(job.line.extent, far));
  const int left = static_cast<int>(::min(job.line.extent - position, far));
  /// The elements of its line before this thread's first, and up to its last.
  const int before = static_cast<int>(::min(position, far));
  const int through = left >= each ? before + each : (each - left - 1) % length + 1;

  Quad<Wide>* own = part + lane * packs;
  Sum sum = own_sum(own, left, length);
#pragma unroll
  for (int distance = 1; distance < warp_size; distance *= 2) {
    const Sum below = from_below(sum, distance);
    if (lane >= distance && through > distance * each) sum.merge(below);
  }
  __shared__ int through_warp[warps];
  if (lane == warp_size - 1) {
    of_warp[warp] = sum;
    through_warp[warp] = through;
  }
  sum = from_below(sum, 1);
  if (lane == 0 || before == 0) sum = {};
  __syncthreads();

  if (warp == 0) {
    Sum total = of_warp[lane % warps];
    const int reach = through_warp[lane % warps];
#pragma unroll
    for (int distance = 1; distance < warps; distance *= 2) {
      const Sum below = from_below(total, distance);
      if (lane >= distance && reach > distance * per_warp) total.merge(below);
    }
    __syncwarp();
    if (lane < warps) of_warp[lane] = total;
    const bool posts = lane == warps - 1 && notices != nullptr;
    const bool continues = reach > per_tile<Wide>;
    if (posts) (continues ? notices[tile].own : notices[tile].through).post(total);
    Sum earlier{};
    if (__shfl_sync(all_lanes, before, 0) > 0 && notices != nullptr)
      earlier = look_back(notices, tile);
    if (posts && continues) {
      total.merge(earlier);
      total.tidy();
      notices[tile].through.post(total);
    }
    if (lane == 0) before_tile = earlier;
  }
  __syncthreads();

  if (warp > 0 && before > lane * each) sum.merge(of_warp[warp - 1]);
  if (before > static_cast<int>(threadIdx.x) * each) sum.merge(before_tile);
  if (job.carry != nullptr) sum.merge(Sum::of(*job.carry));
  if constexpr (std::is_same_v<Wide, float>) {
    if (job.epilogue.type == Sum::type) {
      if (__all_sync(all_lanes, settle_quickly(own, sum.sum.enclosing(false), left, length)))
        return store_part(part, job, tiles, warp_first, count);
      load_part(part, job, tiles, warp_first, count);
    }
  }
  sum.tidy();
  bool doubt = false;
  if (job.epilogue.type == Sum::type) {
    run_through<true>(own, sum, left, length, [&](Wide& element) {
      element = bit_cast<Wide>(sum.template result<true>(job.epilogue, element, doubt));
    });
  } else {
    run_through<true>(own, sum, left, length, [&](Wide& element) {
      element = bit_cast<Wide>(sum.template result<false>(job.epilogue, element, doubt));
    });
  }
  if (doubt) Sum::report(job, counters, warp_first + lane * each, each);
  store_part(part, job, tiles, warp_first, count);
}

}  // namespace

std::int64_t launch_scan_along(const Launch& launch, Arena& arena, const ScanJob& job,
                               ScanCounters* counters) {
  AxisList axes = axes_of(job.outer);
  axes.push_back(job.line);
  Tiles tiles{make_walk(axes, Pace::given), false, false, nullptr};
  std::int64_t used_words = 0;

  visit_wide(job, [&]<class Wide>(Wide) {
    const auto is_plain = [&](const void* data, Type type, std::int64_t stride) {
      return tiles.walk.rank == 1 && stride == 1 && type == Running<Wide>::type &&
             reinterpret_cast<std::uintptr_t>(data) % 16 == 0;
    };
    tiles.x_plain = is_plain(job.x, job.type, tiles.walk.axis[0].stride.x);
    tiles.out_plain = is_plain(job.out, job.epilogue.type, tiles.walk.axis[0].stride.out);
    const std::int64_t count = divide_up(tiles.walk.size, per_tile<Wide>);
    if (count > 1 && per_tile<Wide> % job.line.extent != 0) {
      const std::int64_t words = count * (sizeof(TileNotices<Wide>) / sizeof(std::uint64_t));
      if (is_real(job.type) && words <= room_words) {
        tiles.notices = counters->room();
        used_words = words;
      } else {
        auto* blank = arena.take<std::uint64_t>(words);
        tiles.notices = blank;
        launch_pdl(launch, blank_notices, grid_for(launch, words, threads), blank, words);
      }
    }
    launch_pdl(launch, scan_tiles<Wide>, {count, threads}, job, tiles, counters);
  });
  return used_words;
}

}  // namespace truevec::detail::cuda
