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
  const std::int64_t most_vectors = type == Type::f32 ? 1 : 3;
  if (!in_packs || reinterpret_cast<std::uintptr_t>(matrix.data) % 16 != 0 ||
      thin.terms % GemvPlan::packs != 0 || thin.vectors.lines > most_vectors ||
      outer.size > 1 << 24 || thin.terms > 1 << 30) {
    return std::nullopt;
  }

  // Parts fill the GPU, while a thread has enough steps to repay its merging. The blocks for each
  // multiprocessor are the best of 2 to 64 on an H200.
  const std::int64_t wanted = std::int64_t{gpu.multiprocessors} * (along ? 64 : 16);
  const int team = GemvPlan::team_size(along);
  const std::int64_t step_terms = team * (along ? size : GemvPlan::packs);
  const std::int64_t least_terms = step_terms * (asked == Probe::Tiles::thin ? 1 : 8);
  thin.blocks_across = static_cast<unsigned>(
      divide_up(matrix.lines, GemvPlan::threads / team * (along ? GemvPlan::packs : size)));
  const std::int64_t blocks = thin.blocks_across * thin.vectors.lines;
  const std::int64_t parts =
      std::min({wanted / blocks, thin.terms / least_terms, std::int64_t{64}});
  thin.part_terms =
      divide_up(thin.terms, std::max<std::int64_t>(parts, 1) * step_terms) * step_terms;
  thin.parts = static_cast<int>(divide_up(thin.terms, thin.part_terms));
  const bool pays = thin.terms >= least_terms && blocks * thin.parts >= gpu.multiprocessors;
  return pays || asked == Probe::Tiles::thin ? std::optional(thin) : std::nullopt;
}

namespace {

using Sums = DirectPlan::Sums;
using Tiles = Probe::Tiles;

// Times are in picoseconds, on an H100.
constexpr double byte_time = 0.38;
constexpr double int8_term_time = 0.0014;
/// Of the four launches more that residues take, and of their tails.
constexpr double residue_start_time = 24e6;

bool is_distance(const MatmulJob& product) { return product.job.epilogue.fold != Fold::products; }

/// Whether sums need two words.
bool is_fine(const MatmulJob& product) {
  return product.job.type == Type::f64 || product.job.epilogue.is_fine();
}

/// Of one term of one output.
double direct_term_time(const MatmulJob& product) {
  if (is_fine(product)) return is_distance(product) ? 1.8 : 1;
  return is_distance(product) ? 0.5 : 0.08;
}

/// The same for an output alone. An operand that is not contiguous costs a 32-byte sector.
double retry_term_time(const MatmulJob& product) {
  double bytes = 0;
  for (const Factor& factor : product.factor)
    bytes += factor.term_stride == 1 ? static_cast<double>(size_of(product.job.type)) : 32;
  return std::max(0.3 * bytes, 2.5);
}

int most_moduli_of(const MatmulJob& product) {
  return product.job.type == Type::f64 ? most_moduli : 18;
}

ProductCosts costs_of(const MatmulJob& product) {
  const auto m = static_cast<double>(product.factor[0].lines);
  const auto n = static_cast<double>(product.factor[1].lines);
  const auto k = static_cast<double>(product.terms);
  const auto padded = [](double extent, double unit) { return std::ceil(extent / unit) * unit; };
  const double terms = padded(k, Brick::side);
  const double bytes =
      terms * (padded(m, Brick::side) + padded(n, Brick::side)) + m * padded(n, Brick::side);
  // A tile's epilogue takes as long as 128 more terms.
  // Fewer than about six tiles for each modulus leave some of the GPU idle.
  const double least = 6.0 * 256 * 256 / static_cast<double>(product.batches);
  const double tiles =
      std::max(padded(m, 256) * padded(n, 256), least) * (terms + 128) * int8_term_time;
  const double direct =
      padded(std::max(m, n), 32) * padded(std::min(m, n), 4) * (k * direct_term_time(product) + 4);
  return {(std::max(tiles, bytes * byte_time) + bytes * byte_time) / (m * n), direct / (m * n),
          k * retry_term_time(product) + 10'000};
}

bool suits_residues(const MatmulJob& product) {
  const Tiles asked = product.probe.tiles;
  if (product.terms > most_scaled_terms) return false;
  if (asked != Tiles::where_they_pay) return asked >= Tiles::residues;
  const ProductCosts costs = costs_of(product);
  const auto size = static_cast<double>(size_of(product.job.type));
  const int usual_moduli = size == 8 ? 18 : product.job.epilogue.size == 2 ? 7 : 11;
  const auto outputs = static_cast<double>(product.job.outputs());
  const auto elements = static_cast<double>(product.first_line(product.batches, 0) * product.terms);
  return residue_start_time + 2 * elements * size * byte_time +
             outputs * usual_moduli * costs.modulus <
         outputs * costs.direct;
}

bool suits_direct(const MatmulJob& product) {
  const auto [fewer, more] = std::minmax(product.factor[0].lines, product.factor[1].lines);
  if (product.probe.tiles != Tiles::where_they_pay) return true;
  // Most of a tile would be padding, or most of its lanes idle.
  if (is_fine(product) || is_distance(product))
    return fewer >= 2 && more >= 16 && product.terms >= 16;
  return more >= 8 && (fewer >= 2 || (size_of(product.job.type) == 2 && product.terms >= 128));
}

DirectPlan plan_direct(const Gpu& gpu, const MatmulJob& product, bool after_residues) {
  const std::int64_t m = product.factor[0].lines;
  const std::int64_t n = product.factor[1].lines;
  const std::int64_t k = product.terms;
  DirectPlan plan{};
  plan.wide = after_residues || n >= std::min<std::int64_t>(m, 32) ? 1 : 0;
  const std::int64_t narrow = product.factor[1 - plan.wide].lines;
  const auto warp_tiles = [&](Sums sums) {
    plan.lines = DirectPlan::warp_lines(sums);
    return plan.tiles(product);
  };
  const std::size_t sum_bytes = is_fine(product) ? sizeof(Estimate) : sizeof(Interval);
  const auto shared_bytes = [&](Sums sums) {
    return DirectPlan::list_bytes + sum_bytes * DirectPlan::threads * DirectPlan::warp_lines(sums);
  };
  // Square tiles convert and load less for each term, if there are enough to fill the GPU.
  const bool fills =
      narrow > 16 && warp_tiles(Sums::square) * std::min<std::int64_t>(k / 32 + 1, 8) >=
                         6 * std::int64_t{gpu.multiprocessors};
  const Tiles asked = product.probe.tiles;
  const bool square =
      (asked == Tiles::large || (fills && asked != Tiles::small)) &&
      shared_bytes(Sums::square) <= static_cast<std::size_t>(gpu.most_shared_bytes());
  plan.sums = is_fine(product) || is_distance(product) ? Sums::plain
              : square                                 ? Sums::square
                                                       : Sums::thin;

  const std::int64_t resident = std::int64_t{gpu.multiprocessors} * DirectPlan::resident(plan.sums);
  const std::int64_t step = DirectPlan::step_terms(plan.sums);
  const std::int64_t alone = warp_tiles(plan.sums);
  // Warps share outputs rather than stand idle, or leave the GPU with only a few long waves.
  plan.share = 1;
  while (plan.share < DirectPlan::warps &&
         (plan.lines * DirectPlan::warps / plan.share / 2 >= narrow ||
          (alone * plan.share < 4 * resident * DirectPlan::warps && k >= 4 * plan.share * step))) {
    plan.share *= 2;
  }
  plan.lines *= DirectPlan::warps / plan.share;
  // One block merges all the parts of a tile, so they pay only up to about the root of the terms.
  const std::int64_t tiles = plan.tiles(product);
  const auto most_parts = static_cast<std::int64_t>(std::sqrt(static_cast<double>(k) / 128));
  const std::int64_t parts = std::max<std::int64_t>(std::min(resident / tiles, most_parts), 1);
  plan.part_terms = divide_up(k, parts * plan.share * step) * plan.share * step;
  plan.parts = static_cast<int>(divide_up(k, plan.part_terms));
  plan.part_bytes = sum_bytes * 32 * plan.lines;
  plan.grid = {std::min(tiles * plan.parts, resident * (after_residues ? 1 : 1024)),
               DirectPlan::threads, shared_bytes(plan.sums)};
  return plan;
}

/// How many bricks of each line fit the scratch memory, beside all else that a panel takes.
std::int64_t steps_that_fit(const MatmulJob& panel) {
  const int moduli = most_moduli_of(panel);
  const std::int64_t strips =
      panel.batches * (ResiduePlan::strips(panel, 0) + ResiduePlan::strips(panel, 1));
  // An output has its residues, a place in the list for wide sums, and two bits of marks. The rest
  // is for the lines' facts, and for the parts of the kernels that split their work.
  const std::int64_t plane = ResiduePlan::plane_bytes(panel);
  const std::int64_t left = panel.probe.scratch_bytes - panel.probe.scratch_bytes / 40 -
                            plane * (moduli + 8) - plane / 4 - strips * Brick::side * 96;
  return left / (strips * moduli * std::int64_t{sizeof(Brick)});
}

/// Cuts the batches first, and then the longer side, into nearly equal pieces.
MatmulJob first_panel(const MatmulJob& product, bool residues) {
  const AxisList whole = axes_of(product.job.outer);
  AxisList shape = whole;
  const std::size_t rank = shape.size();
  const std::int64_t most_outputs = product.probe.scratch_bytes / (residues ? 64 : 16);
  const std::int64_t least_steps =
      std::min<std::int64_t>(divide_up(product.terms, Brick::side), 16);
  for (MatmulJob panel = product;; panel = product.block(shape, {})) {
    if (panel.job.outputs() <= most_outputs && (!residues || steps_that_fit(panel) >= least_steps))
      return panel;
    std::size_t axis = 0;
    while (axis < rank - 2 && shape[axis].extent == 1) ++axis;
    if (axis == rank - 2 && shape[axis].extent < shape[axis + 1].extent) ++axis;
    const std::int64_t unit = axis < rank - 2 ? 1 : 256;
    if (shape[axis].extent <= unit) return panel;
    const std::int64_t units = divide_up(whole[axis].extent, unit);
    const std::int64_t now = divide_up(shape[axis].extent, unit);
    shape[axis].extent = unit * divide_up(units, divide_up(units, now - 1 - now / 16));
  }
}

ResiduePlan plan_residues(const Gpu& gpu, const MatmulJob& panel, const DirectPlan& direct) {
  const std::int64_t steps = divide_up(panel.terms, Brick::side);
  const std::int64_t longest =
      std::clamp<std::int64_t>(steps_that_fit(panel), 1, most_residue_terms / Brick::side);
  const std::int64_t blocks =
      panel.batches * (ResiduePlan::line_blocks(panel, 0) + ResiduePlan::line_blocks(panel, 1));
  // A part that is too short to repay merging it has under two bricks.
  const std::int64_t parts = std::min(4 * std::int64_t{gpu.multiprocessors} / blocks, steps / 2);
  return {
      gpu.compute_major == 9 && panel.probe.tiles != Tiles::portable_residues,
      most_moduli_of(panel),
      static_cast<int>(divide_up(steps, divide_up(steps, longest))),
      static_cast<int>(std::max<std::int64_t>(parts, 1)),
      costs_of(panel),
      static_cast<unsigned>(32 * direct.lines * direct_term_time(panel) / retry_term_time(panel))};
}

}  // namespace

MatmulPlan plan_matmul(const Gpu& gpu, const MatmulJob& product) {
  const bool residues = suits_residues(product);
  MatmulPlan plan{first_panel(product, residues), {}, {}};
  if (!residues && !suits_direct(product)) return plan;
  const DirectPlan& direct = plan.direct.emplace(plan_direct(gpu, plan.panel, residues));
  if (residues) plan.residues = plan_residues(gpu, plan.panel, direct);
  return plan;
}

std::string describe(const GemvPlan& plan) {
  return "gemv in " + std::to_string(plan.parts) + " parts, " + describe(plan.grid());
}

std::string describe(const MatmulPlan& plan) {
  const std::string panel = " on panels of " + std::to_string(plan.panel.batches) + " x " +
                            std::to_string(plan.panel.factor[0].lines) + " x " +
                            std::to_string(plan.panel.factor[1].lines);
  if (plan.residues) {
    return std::string(plan.residues->on_wgmma ? "wgmma" : "mma") + " residues" + panel + ", " +
           std::to_string(plan.residues->chunk_steps * Brick::side) + " terms at a time";
  }
  if (!plan.direct) return "reductions" + panel;
  constexpr const char* names[] = {"thin", "square", "plain"};
  return names[static_cast<int>(plan.direct->sums)] + (" tiles" + panel) + " in " +
         std::to_string(plan.direct->share) + " x " + std::to_string(plan.direct->parts) +
         " parts, " + describe(plan.direct->grid);
}

}  // namespace truevec::detail::cuda
