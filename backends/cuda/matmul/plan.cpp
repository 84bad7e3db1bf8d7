#include "backends/cuda/matmul/plan.hpp"

#include <algorithm>

namespace truevec::detail::cuda {

std::optional<GemvPlan> plan_gemv(const Gpu& gpu, const MatmulJob& product) {
  const Probe::Tiles asked = product.probe.tiles;
  const Type type = product.job.type;
  if (product.is_sparse() || product.batches > 1 || !suits_product_sum(product.job) ||
      (asked != Probe::Tiles::where_they_pay && asked != Probe::Tiles::thin)) {
    return std::nullopt;
  }
  const bool of_x = product.factor[0].lines > product.factor[1].lines;
  GemvPlan thin{product.job, product.factor[of_x ? 0 : 1], product.factor[of_x ? 1 : 0],
                product.terms};
  Walk& outer = thin.job.outer;
  if (of_x) std::swap(outer.axis[0], outer.axis[1]);
  outer.rank = thin.vectors.lines > 1 ? 2 : 1;

  const Factor& matrix = thin.matrix;
  const auto size = static_cast<std::int64_t>(16 / size_of(type));
  const bool along = matrix.term_stride == 1;
  const bool in_packs =
      along ? matrix.line_stride % size == 0
            : matrix.line_stride == 1 && matrix.lines % size == 0 && matrix.term_stride % size == 0;
  // With more vectors, tiles are quicker.
  const std::int64_t most_vectors = type == Type::f32 ? 32 : 7;
  if (!in_packs || reinterpret_cast<std::uintptr_t>(matrix.data) % 16 != 0 ||
      thin.terms % GemvPlan::packs != 0 || thin.vectors.lines > most_vectors ||
      outer.size > 1 << 30 || thin.terms > 1 << 30) {
    return std::nullopt;
  }

  // Sums of `double`s fill the registers sooner.
  thin.bundle = type == Type::f32 && thin.vectors.lines > 1 ? 4 : 1;
  // Parts fill the GPU, while a thread has enough steps to repay its merging. The blocks for each
  // multiprocessor are the best of 2 to 64 on an H200.
  const std::int64_t wanted = std::int64_t{gpu.multiprocessors} * (thin.bundle > 1 ? 4
                                                                   : along         ? 64
                                                                                   : 16);
  const int team = GemvPlan::team_size(along);
  const std::int64_t step_terms = team * (along ? size : GemvPlan::packs);
  const std::int64_t least_terms = step_terms * (asked == Probe::Tiles::thin ? 1 : 8);
  thin.blocks_across = static_cast<unsigned>(
      divide_up(matrix.lines, GemvPlan::threads / team * (along ? GemvPlan::packs : size)));
  const std::int64_t blocks = thin.blocks_across * divide_up(thin.vectors.lines, thin.bundle);
  const std::int64_t parts =
      std::min({wanted / blocks, thin.terms / least_terms, std::int64_t{64}});
  thin.part_terms =
      divide_up(thin.terms, std::max<std::int64_t>(parts, 1) * step_terms) * step_terms;
  thin.parts = static_cast<int>(divide_up(thin.terms, thin.part_terms));
  const bool pays = thin.terms >= least_terms && blocks * thin.parts >= gpu.multiprocessors;
  return pays || asked == Probe::Tiles::thin ? std::optional(thin) : std::nullopt;
}

bool suits_gemm(const MatmulJob& product) {
  // Teams are quicker for fewer outputs, unless they have many terms in all. A tile's doubt grows
  // with its lines, so those of more than 2^20 terms get no such favour.
  const std::int64_t terms = product.terms;
  const std::int64_t least_outputs = terms > 2048 && terms <= 1 << 20 ? (1 << 25) / terms : 16384;
  // With fewer, the planes would be mostly padding.
  constexpr std::int64_t least_in_batch = 1024;
  return product.suits_tiles(least_outputs, least_in_batch);
}

GemmPlan plan_gemm(const Gpu& gpu, const MatmulJob& product, const TileBytes& bytes,
                   bool has_tensor_code) {
  const Probe::Tiles asked = product.probe.tiles;
  const auto tiles_of = [&](int side) {
    return product.batches * divide_up(product.factor[0].lines, side) *
           divide_up(product.factor[1].lines, side);
  };
  const auto waves = [&](int side) { return divide_up(tiles_of(side), gpu.multiprocessors); };
  // A large tile has the outputs of four small ones but loads only twice as much, so it counts as
  // three.
  const bool pays = 3 * waves(128) < waves(64) && asked != Probe::Tiles::small;
  const bool large = (pays || asked == Probe::Tiles::large) && bytes[2] <= gpu.most_shared_bytes();
  const int size = !has_tensor_code || asked == Probe::Tiles::plain ? 0 : large ? 2 : 1;
  const int side = 32 << size;

  // The GPU keeps a kilobyte of shared memory for each block.
  const std::int64_t resident =
      std::int64_t{gpu.multiprocessors} * (gpu.shared_bytes / (bytes[size] + 1040));
  const std::int64_t tiles = tiles_of(side);
  // Few tiles are shared out to fill the GPU. Joining a part takes as long as some steps do.
  const auto parts = static_cast<int>(
      side < 128 ? std::max<std::int64_t>(std::min(resident / tiles, product.terms / 128), 1) : 1);
  return {side,
          tiles,
          parts,
          {std::min(tiles * parts, resident), 2 * side, static_cast<std::size_t>(bytes[size])}};
}

std::string describe(const GemvPlan& plan) {
  return "gemv in " + std::to_string(plan.parts) + " parts, " + describe(plan.grid());
}

std::string describe(const GemmPlan& plan) {
  return "tiles of " + std::to_string(plan.side) + " in " + std::to_string(plan.parts) +
         " parts, " + describe(plan.grid);
}

}  // namespace truevec::detail::cuda
