#include <algorithm>

#include "backends/cpu/reduce/best_keys.hpp"
#include "backends/cpu/reduce/tile_state.hpp"
#include "core/ops/reducers.hpp"

namespace truevec::detail {
namespace {

template <class T>
class Extremes final : public TileState {
 public:
  Extremes(const ReduceJob& job, Simd simd)
      : TileState(job.type),
        job_(job),
        simd_(simd),
        ranker_{job.epilogue.wants_greatest() ? 0 : ~Key{0}, job.epilogue.skip_nan ? 0 : ~Key{0}} {}

  void start(int count, const Slots& /*doubts*/) override {
    count_ = count;
    std::fill_n(keys_, count, 0);
    std::fill_n(earliness_, count, 0);
  }

  void add(const Lines& lines) override {
    with_vectors(simd_, [&](auto /*width*/) {
      for (int line = 0; line < lines.count; ++line) {
        add_line(lines, static_cast<const T*>(lines.x) + line * lines.stride.x, lines.slot + line);
      }
    });
  }

  void add(const Band& band) override {
    with_vectors(simd_, [&](auto /*width*/) {
      const Ranker rank = ranker_;
      const int columns = band.columns;
      const int slot = band.slot;
      const bool indexed = job_.epilogue.wants_index();
      for (int row = 0; row < band.rows; ++row) {
        const T* x = static_cast<const T*>(band.x[row]);
        if (indexed) {
          const std::uint64_t early = earliness(band.index[row]);
#pragma omp simd
          for (int i = 0; i < columns; ++i) offer(slot + i, rank(x[i]), early);
        } else {
#pragma omp simd
          for (int i = 0; i < columns; ++i) keys_[slot + i] = std::max(rank(x[i]), keys_[slot + i]);
        }
      }
      if (!indexed) std::fill_n(earliness_ + slot, columns, earliness(0));
    });
  }

  void merge(const TileState& state) override {
    const auto& other = static_cast<const Extremes&>(state);
    for (int i = 0; i < count_; ++i) offer(i, other.keys_[i], other.earliness_[i]);
  }

  void finish(const std::int64_t* at, Slots& /*doubts*/) override {
    // Copies, which no store to the output can change.
    const Epilogue epilogue = job_.epilogue;
    void* out = job_.out;
    for (int i = 0, count = count_; i < count; ++i) {
      const bool skipped = Real<T> && keys_[i] == 0;
      State{skipped ? 0 : earliness_[i], keys_[i]}.finish(epilogue, 0, out, at[i]);
    }
  }

 private:
  using State = GroupExtreme<T>;
  using Key = typename State::Key;

  /// As GroupExtreme ranks. No real number has the key 0, so a NaN that is skipped takes it.
  struct Ranker {
    Key direction;
    Key of_nan;

    Key operator()(T element) const {
      const Key key = State::Rank::key(element);
      return Real<T> && key == ~Key{0} ? of_nan : key ^ direction;
    }
  };

  static std::uint64_t earliness(std::int64_t index) { return ~static_cast<std::uint64_t>(index); }

  void offer(int slot, Key key, std::uint64_t early) {
    const Key held = keys_[slot];
    const std::uint64_t held_early = earliness_[slot];
    const bool wins = (key > held) | ((key == held) & (early > held_early));
    keys_[slot] = std::max(key, held);
    earliness_[slot] = wins ? early : held_early;
  }

  /// Finds the first block that holds the best key, and then its place there.
  void add_line(const Lines& lines, const T* x, int slot) {
    constexpr std::int64_t block = 512;
    const auto length = [&](std::int64_t first) {
      return static_cast<int>(std::min(block, lines.length - first));
    };
    const Ranker rank = ranker_;
    Key best = 0;
    std::int64_t place = 0;
    for (std::int64_t first = 0; first < lines.length; first += block) {
      const Key top = best_key(x + first, length(first), rank);
      if (top > best) place = first;
      best = std::max(best, top);
    }
    if (!job_.epilogue.wants_index()) return offer(slot, best, earliness(0));
    place += first_place(x + place, length(place), rank, best);
    offer(slot, best, earliness(lines.index(place)));
  }

  const ReduceJob& job_;
  Simd simd_;
  Ranker ranker_;
  int count_ = 0;
  alignas(64) Key keys_[tile_size];
  alignas(64) std::uint64_t earliness_[tile_size];
};

}  // namespace

std::shared_ptr<TileState> extremes(const StateKit& kit) {
  return visit_type(kit.job.type, [&]<class T>(T) -> std::shared_ptr<TileState> {
    return kit.make<Extremes<T>>();
  });
}

}  // namespace truevec::detail
