#pragma once

// The arrays that a layer was given: checked, and then brought to where the backend computes.

#include <deque>

#include "core/layers/composer.hpp"

namespace truevec::detail {

/// Name every array first. `bring` then checks them against each other, and redirects the tensors
/// of those in host memory to copies. `finish` brings the outputs back.
class LayerOperands {
 public:
  enum class Kind { floats, reals, mask };

  explicit LayerOperands(const Composer& composer) : composer_(composer) {}

  /// One that is absent is the constant `otherwise`.
  Tensor& input(const char* name, const OptionalArray& given, Kind kind = Kind::floats,
                double otherwise = 0);
  /// With `in_place`, it may be the very same view as that input.
  Tensor& output(const char* name, const OptionalArray& given, Kind kind = Kind::floats,
                 const Tensor* in_place = nullptr);

  /// Refuses one that was given with another shape.
  void expect(const Tensor& tensor, std::span<const std::int64_t> extents) const;

  void bring();
  void finish() const;

 private:
  struct Entry {
    const char* name;
    OptionalArray given;
    Tensor tensor;
    bool is_output;
    const Tensor* in_place;
  };

  Entry& add(const char* name, const OptionalArray& given, Kind kind);

  const Composer& composer_;
  std::deque<Entry> entries_;
};

}  // namespace truevec::detail
