#include "backends/cpu/map/training.hpp"

#include "core/host/simd.hpp"
#include "core/training/visit.hpp"

namespace truevec::detail {

void train_on_host(const TrainingJob& job, const Threads& threads) {
  const int pieces = threads.pieces(job.size);
  threads.run(pieces, [&](int piece) {
    const Slice mine = slice_of(job.size, piece, pieces, 1024);
    const std::int64_t end = mine.first + mine.count;
    visit_training(job, [&]<class Updater>(std::type_identity<Updater>, const auto& step) {
      with_vectors(best_simd(), [&](auto /*width*/) {
        const Updater updater(step);
        if (updater.is_idle()) return;
#pragma omp simd if (simd : Updater::vectorises)
        for (std::int64_t i = mine.first; i < end; ++i) updater.update(i, updater.load(i));
      });
    });
  });
}

}  // namespace truevec::detail
