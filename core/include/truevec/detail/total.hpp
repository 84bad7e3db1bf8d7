#pragma once

// A reduction of data that comes in pieces: from threads, chunks, files or ranks.

#include <array>
#include <cstddef>
#include <cstdint>

#include "truevec/detail/calls.hpp"

namespace truevec::detail {

/// The 64-bit words that hold what Form::partial writes. All zero is the state of no elements.
constexpr int partial_words(Op op, Type type) {
  if (facts(op).is_extreme()) return 2;
  return !is_real(type) ? 1 : facts(type).sum == Type::f64 ? 138 : 26;
}

/// Room for any of them.
using AnyPartial = std::array<std::int64_t, partial_words(Op::sum, Type::f64)>;

/// `other` is the state of a piece that starts at index `first`.
void merge_partials(Op op, Type type, void* into, const void* other, std::size_t first = 0);
void write_partial(Op op, Type type, const void* partial, Form form, void* out);

/// The mergeable state of any reduction. It is trivially copyable, and order never matters.
template <std::size_t Words = std::tuple_size_v<AnyPartial>>
class Total {
 public:
  Total() = default;
  Total(Op op, Type type) : op_(op), type_(type) {}

  /// Reduces a piece, perhaps empty, that starts at index `first`. If that throws, nothing changes.
  void add(Context& context, RawView x, RawView y, std::size_t first = 0) {
    std::array<std::int64_t, Words> piece{};
    run(context, ReduceCall{op_, type_, Form::partial, x, y, RawView{piece.data(), 1}});
    merge(piece.data(), first, x.size);
  }

  /// `partial` is what Form::partial wrote for `count` elements from index `first`.
  void merge(const void* partial, std::size_t first, std::size_t count) {
    if (count > 0) merge_partials(op_, type_, words_.data(), partial, first);
    count_ += count;
  }

  void merge(const Total& other) { merge(other.words_.data(), 0, other.count_); }

  /// False for the `min` to `argmax` of no elements.
  [[nodiscard]] bool has_result() const { return count_ > 0 || !facts(op_).is_extreme(); }

  void write(Form form, void* out) const { write_partial(op_, type_, words_.data(), form, out); }

 private:
  Op op_ = Op::sum;
  Type type_ = Type::f32;
  std::uint64_t count_ = 0;
  std::array<std::int64_t, Words> words_{};
};

}  // namespace truevec::detail
