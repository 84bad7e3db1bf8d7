#include "backends/cuda/matmul/plan.hpp"

#include <algorithm>

namespace truevec::detail::cuda {

namespace {

using Sums = DirectPlan::Sums;
using Tiles = Probe::Tiles;

// Times are in picoseconds, on an H100.
constexpr double byte_time = 0.45;
constexpr double int8_term_time = 0.0014;
/// Of the five launches more that residues take, and of their tails.
constexpr double residue_start_time = 24e6;

bool is_distance(const MatmulJob& product) { return product.job.epilogue.fold != Fold::products; }

/// Whether a direct tile can copy four of its elements at once.
bool is_aligned(const Factor& factor) {
  return reinterpret_cast<std::uintptr_t>(factor.data) % 16 == 0 &&
         (factor.term_stride == 1 ? factor.line_stride : factor.term_stride | factor.lines) % 4 ==
             0;
}

/// Of one term of one output, in careful sums or in quick ones.
double direct_term_time(const MatmulJob& product, bool quick = false) {
  if (is_distance(product)) return product.needs_two_words() ? 1.8 : 0.5;
  if (product.needs_two_words()) return quick && product.job.type == Type::f64 ? 0.55 : 1.05;
  return quick ? 0.062 : 0.082;
}

double padded(double extent, double unit) { return std::ceil(extent / unit) * unit; }

/// Of all the direct tiles of one batch, if this factor is their wide one.
double direct_time(const MatmulJob& product, int wide, bool quick) {
  const Factor& ours = product.factor[wide];
  const Factor& other = product.factor[1 - wide];
  const double loads = quick ? (is_aligned(ours) ? 1 : 1.4) * (is_aligned(other) ? 1 : 1.2) : 1;
  const double terms = static_cast<double>(product.terms) * direct_term_time(product, quick);
  return padded(static_cast<double>(ours.lines), 32) * padded(static_cast<double>(other.lines), 4) *
         (terms * loads + (product.needs_two_words() ? 12 : 4));
}

/// The tensor cores' tiles have many narrow lines too, so turning them spares no padding.
int wide_side(const MatmulJob& product) {
  if (product.factor[1].lines < std::min<std::int64_t>(product.factor[0].lines, 32)) return 0;
  const bool turns = product.needs_two_words() &&
                     1.05 * direct_time(product, 0, true) < direct_time(product, 1, true);
  return turns ? 0 : 1;
}

/// Of one term of an output alone. An operand that is not contiguous costs a 32-byte sector.
double retry_term_time(const MatmulJob& product) {
  double bytes = 0;
  for (const Factor& factor : product.factor)
    bytes += factor.term_stride == 1 ? static_cast<double>(size_of(product.job.type)) : 32;
  return std::max(0.35 * bytes, 2.5);
}

int most_moduli_of(const MatmulJob& product) {
  if (product.job.type == Type::f64 || is_distance(product)) return most_moduli;
  return product.job.epilogue.size == 2 ? 12 : 18;
}

ProductCosts costs_of(const MatmulJob& product, bool quick) {
  const auto m = static_cast<double>(product.factor[0].lines);
  const auto n = static_cast<double>(product.factor[1].lines);
  const auto k = static_cast<double>(product.terms);
  const double terms = padded(k, Brick::side);
  const double bytes =
      terms * (padded(m, Brick::side) + padded(n, Brick::side)) + m * padded(n, Brick::side);
  // A tile's epilogue takes as long as 128 more terms.
  // Fewer than about six tiles for each modulus leave some of the GPU idle.
  const double least = 6.0 * 256 * 256 / static_cast<double>(product.batches);
  const double tiles =
      std::max(padded(m, 256) * padded(n, 256), least) * (terms + 128) * int8_term_time;
  const double direct = direct_time(product, wide_side(product), quick);
  return {(std::max(tiles, bytes * byte_time) + bytes * byte_time) / (m * n), direct / (m * n),
          k * retry_term_time(product) + 20'000};
}

bool suits_residues(const MatmulJob& product) {
  const Tiles asked = product.probe.tiles;
  if (product.terms > most_scaled_terms) return false;
  if (asked != Tiles::where_they_pay) return asked >= Tiles::residues;
  const ProductCosts costs = costs_of(product, true);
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
  if (product.terms > 1 << 29) return false;
  if (product.probe.tiles != Tiles::where_they_pay) return true;
  // Otherwise most of a tile would be padding, or most of its lanes idle.
  if (fewer == 1) {
    // A reduction has quicker loads for wide elements that are not aligned.
    const bool aligned = is_aligned(product.factor[product.factor[0].lines == 1 ? 1 : 0]);
    return more >= 32 && product.terms >= 128 && !is_distance(product) &&
           product.job.outputs() * product.terms >= 1 << 20 &&
           (aligned || size_of(product.job.type) == 2);
  }
  return product.needs_two_words() || is_distance(product) ? more >= 16 && product.terms >= 16
                                                           : more >= 8;
}

DirectPlan plan_direct(const Gpu& gpu, const MatmulJob& product, bool after_residues) {
  const std::int64_t k = product.terms;
  DirectPlan plan{};
  plan.wide = after_residues ? 1 : wide_side(product);
  const std::int64_t narrow = product.factor[1 - plan.wide].lines;
  const auto warp_tiles = [&](Sums sums) {
    plan.lines = DirectPlan::warp_lines(sums);
    return plan.tiles(product);
  };
  const std::size_t sum_bytes = product.needs_two_words() ? sizeof(Estimate) : sizeof(Interval);
  const auto shared_bytes = [&](Sums sums) {
    const auto size = static_cast<int>(size_of(product.job.type));
    const std::size_t stages = gpu.compute_major >= 8 ? DirectPlan::stages(sums, size) : 1;
    return DirectPlan::marks_bytes +
           sum_bytes * DirectPlan::threads * DirectPlan::warp_lines(sums) +
           stages * DirectPlan::warps * DirectPlan::stage_bytes(sums, size);
  };
  // Square tiles convert and load less for each term, if there are enough to fill the GPU.
  const bool fills =
      narrow > 16 && warp_tiles(Sums::square) * std::min<std::int64_t>(k / 32 + 1, 8) >=
                         6 * std::int64_t{gpu.multiprocessors};
  const Tiles asked = product.probe.tiles;
  const bool square =
      (asked == Tiles::large || (fills && asked != Tiles::small)) &&
      shared_bytes(Sums::square) <= static_cast<std::size_t>(gpu.most_shared_bytes());
  plan.sums = product.needs_two_words() || is_distance(product) ? Sums::plain
              : square                                          ? Sums::square
                                                                : Sums::thin;

  const std::int64_t resident = std::int64_t{gpu.multiprocessors} * DirectPlan::resident(plan.sums);
  const std::int64_t alone = warp_tiles(plan.sums);
  // Warps share outputs rather than stand idle, or leave the GPU with only a few long waves.
  plan.share = 1;
  const auto wants_more = [&](std::int64_t waves, std::int64_t least_terms) {
    return alone * plan.share < waves * resident * DirectPlan::warps &&
           k >= 2 * plan.share * least_terms;
  };
  while (plan.share < DirectPlan::warps &&
         (plan.lines * DirectPlan::warps / plan.share / 2 >= narrow || wants_more(1, 16) ||
          wants_more(4, 256))) {
    plan.share *= 2;
  }
  plan.lines *= DirectPlan::warps / plan.share;
  // One block merges all the parts of a tile, so they pay only up to about the root of the terms.
  const std::int64_t tiles = plan.tiles(product);
  const auto most_parts = static_cast<std::int64_t>(std::sqrt(static_cast<double>(k) / 128));
  std::int64_t parts = std::max<std::int64_t>(std::min(resident / tiles, most_parts), 1);
  // Long tiles would leave most of the GPU idle in their last wave.
  if (tiles > resident && plan.sums == Sums::thin)
    parts = std::max<std::int64_t>(std::min(8 * resident / tiles, k / 2048), 1);
  plan.warp_terms = static_cast<int>(divide_up(k, parts * plan.share * 16) * 16);
  plan.parts = static_cast<int>(divide_up(k, std::int64_t{plan.share} * plan.warp_terms));
  // What residues leave is no data for quick sums. Those leave a few outputs to retry, which is too
  // long a wait for a small product, or for one that goes at the speed of memory anyway.
  const std::int64_t least_work = product.job.epilogue.size == 2 ? 100'000'000 : 400'000'000;
  const bool pays =
      tiles * 32 * plan.lines * k > least_work && (narrow > 8 || product.job.type != Type::f32);
  plan.quick =
      !after_residues && (plan.sums == Sums::plain || pays || asked != Tiles::where_they_pay);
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
  const std::int64_t most_outputs = product.probe.scratch_bytes / 40;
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
  const std::int64_t parts = std::min(12 * std::int64_t{gpu.multiprocessors} / blocks, steps / 2);
  const std::int64_t rows =
      ResiduePlan::plane_bytes(panel) / Brick::side / (std::int64_t{40} * gpu.multiprocessors);
  return {
      gpu.compute_major == 9 && panel.probe.tiles != Tiles::portable_residues,
      most_moduli_of(panel),
      static_cast<int>(divide_up(steps, divide_up(steps, longest))),
      static_cast<int>(std::max<std::int64_t>(parts, 1)),
      static_cast<int>(std::clamp<std::int64_t>(rows, 1, 8)),
      costs_of(panel, false),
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
