#pragma once

#include <array>
#include <concepts>
#include <cstdint>
#include <ranges>
#include <span>
#include <string>

#include "truevec/detail/portable.hpp"
#include "truevec/error.hpp"

namespace truevec::detail {

/// One number for each axis, written as `{rows, columns}` or given as a range of integers.
class PerAxis {
 public:
  static constexpr std::size_t capacity = 32;

  template <std::integral... Numbers>
  constexpr PerAxis(Numbers... numbers) {
    (push_back(static_cast<std::int64_t>(numbers)), ...);
  }

  template <std::ranges::input_range Range>
  requires std::integral<std::ranges::range_value_t<Range>>
  constexpr PerAxis(const Range& numbers) {
    for (const auto number : numbers) push_back(static_cast<std::int64_t>(number));
  }

  constexpr void push_back(std::int64_t number) {
    if (size_ == capacity) {
      throw Error(ErrorCode::invalid_argument,
                  "an array has at most " + std::to_string(capacity) + " axes");
    }
    numbers_[size_++] = number;
  }

  [[nodiscard]] constexpr std::span<const std::int64_t> numbers() const {
    return {numbers_.data(), size_};
  }

  /// The strides of an array with these extents in C order. They wrap if no memory could hold it.
  [[nodiscard]] constexpr PerAxis c_order() const {
    PerAxis strides = *this;
    std::uint64_t stride = 1;
    for (std::size_t axis = size_; axis-- > 0; stride *= numbers_[axis]) {
      strides.numbers_[axis] = static_cast<std::int64_t>(stride);
    }
    return strides;
  }

 private:
  std::array<std::int64_t, capacity> numbers_{};
  std::size_t size_ = 0;
};

}  // namespace truevec::detail
