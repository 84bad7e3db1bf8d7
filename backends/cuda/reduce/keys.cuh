#pragma once

#include "backends/cuda/reduce/members.cuh"
#include "backends/cuda/reduce/worklist.cuh"

namespace truevec::detail::cuda {

/// Lists the rows of each key. An exact sum needs no order, so nothing is sorted: each row takes
/// the next number of its key, each key takes a run of places, and each row goes to its own.
class KeyLists {
 public:
  /// In `Members::counts`: the key's rows are not wanted.
  static constexpr unsigned unwanted = ~0U;

  struct Tally {
    unsigned places_taken;
    unsigned any_wanted;
  };

  KeyLists(const Launch& launch, Arena& arena, const ReduceJob& job);

  [[nodiscard]] const Members& members() const { return members_; }
  [[nodiscard]] Tally* tally() const { return tally_; }

  void list_all() const;

  /// For a caller that has set the tally, and each count to 0 or `unwanted`. It files the wanted
  /// groups in `worklist`, and ends at once if there are none.
  void list_wanted(const Worklist& worklist) const { list(&worklist); }

 private:
  void list(const Worklist* worklist) const;

  const Launch& launch_;
  const ReduceJob& job_;
  Members members_;
  /// Of each row among those with its key.
  unsigned* numbers_;
  Tally* tally_;
};

}  // namespace truevec::detail::cuda
