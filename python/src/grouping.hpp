#pragma once

// Which elements a reduction takes together, from its arguments in Python.

#include "python/src/call.hpp"

namespace truevec::python {

/// Each is None if it was not given.
struct GroupingArguments {
  nb::handle axis;
  bool keepdims;
  nb::handle offsets;
  nb::handle by;
  nb::handle groups;
  nb::handle window;

  [[nodiscard]] bool groups_rows() const {
    return !offsets.is_none() || !by.is_none() || !window.is_none();
  }
};

/// From an integer or a tuple of them; none from None.
std::vector<std::int64_t> to_axes(nb::handle axis);

/// Reads offsets or keys into the call, whose `x` they group by rows.
detail::RawGrouping read_indices(Call& call, detail::By by, const char* name, nb::handle indices);

/// Reads the one of `by`, `offsets` and `window` that was given, if `axes` allow it.
detail::RawGrouping read_rows(Call& call, const GroupingArguments& given, Extents axes);

class Grouping {
 public:
  /// Reads any indices into the call, and may wait for the greatest key.
  Grouping(const GroupingArguments& given, Call& call, BackendName backend);
  Grouping(const Grouping&) = delete;
  Grouping& operator=(const Grouping&) = delete;

  [[nodiscard]] const detail::RawGrouping& raw() const { return raw_; }
  /// Whether all elements are in one group.
  [[nodiscard]] bool is_whole() const { return raw_.by == detail::By::everything; }
  /// Of the result.
  [[nodiscard]] Extents shape() const { return shape_; }

 private:
  void along_axes(const GroupingArguments& given, Extents shape);
  void by_rows(const GroupingArguments& given, Call& call, BackendName backend);

  std::vector<std::int64_t> axes_;
  detail::RawGrouping raw_;
  detail::Shape shape_;
};

}  // namespace truevec::python
