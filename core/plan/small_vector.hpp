#pragma once

#include <algorithm>
#include <cstddef>
#include <span>

#include "truevec/error.hpp"

namespace truevec::detail {

/// One item for each axis. It lives on the stack and touches only what it holds, so that planning
/// a call allocates nothing.
template <class T>
class SmallVector {
 public:
  /// NumPy's limit, and room for those that a plan adds.
  static constexpr std::size_t capacity = 68;

  // NOLINTNEXTLINE(modernize-use-equals-default): `= default` would have `{}` clear every item
  SmallVector() {}
  SmallVector(std::size_t count, const T& item) {
    while (size_ < count) push_back(item);
  }
  explicit SmallVector(std::span<const T> items) {
    for (const T& item : items) push_back(item);
  }
  SmallVector(const SmallVector& other) : SmallVector(std::span<const T>(other)) {}
  SmallVector& operator=(const SmallVector& other) {
    if (this != &other) size_ = std::ranges::copy(other, items_).out - items_;
    return *this;
  }

  void push_back(const T& item) {
    if (size_ == capacity) throw Error(ErrorCode::invalid_argument, "an array has too many axes");
    items_[size_++] = item;
  }
  T pop_back() { return items_[--size_]; }

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  T* begin() { return items_; }
  T* end() { return items_ + size_; }
  [[nodiscard]] const T* begin() const { return items_; }
  [[nodiscard]] const T* end() const { return items_ + size_; }
  T& operator[](std::size_t i) { return items_[i]; }
  const T& operator[](std::size_t i) const { return items_[i]; }

  /// Stable, and unlike std::stable_sort without a buffer.
  void sort_by(const auto& key) {
    for (T* item = begin(); item != end(); ++item)
      std::rotate(std::ranges::upper_bound(begin(), item, key(*item), {}, key), item, item + 1);
  }

 private:
  std::size_t size_ = 0;
  T items_[capacity];
};

}  // namespace truevec::detail
