#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include "cli/plan.hpp"
#include "io/tiling.hpp"

namespace truevec::cli {

/// Cuts an input for work along axes. A *group* is the elements that differ only along those axes.
/// Groups are taken in *batches*, and a batch in *parts*; both follow the plan's order.
///
/// A batch has one part wherever the files then deliver long runs, since the library is fastest on
/// whole groups. Otherwise it has at most the square root of `limit` groups, so that their
/// unrounded sums fit in memory.
class GroupTiling {
 public:
  /// A part has at most `limit` elements, and a batch at most `most_groups` groups.
  GroupTiling(const Plan& plan, const std::vector<io::Reader>& files, std::size_t limit,
              std::size_t most_groups);

  /// For each axis of the squeezed input, whether it is one of those.
  [[nodiscard]] const std::vector<bool>& along() const { return along_; }
  /// Boxes over the other axes.
  [[nodiscard]] const io::Tiling& batches() const { return batches_; }
  /// How many parts each batch has. Empty groups have one.
  [[nodiscard]] std::size_t parts() const { return std::max<std::size_t>(parts_.size(), 1); }
  /// A part of a batch, as a box of the input.
  [[nodiscard]] io::Box box(const io::Box& batch, std::size_t part) const;
  /// The shape of the largest.
  [[nodiscard]] io::Shape tile() const { return interleave(batches_.tile(), parts_.tile()); }

 private:
  /// One number for each axis, from those of the other axes and those of the axes `along`.
  [[nodiscard]] io::Shape interleave(const io::Shape& across, const io::Shape& within) const;

  std::vector<bool> along_;
  io::Tiling batches_;
  io::Tiling parts_;
};

}  // namespace truevec::cli
