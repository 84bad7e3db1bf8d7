#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "tests/support/calls.hpp"
#include "truevec/buffer.hpp"

namespace test {

/// `compute` is the context's own memory.
enum class Place { compute, pageable, pinned };

struct Arrangement {
  /// Elements between a 16-byte boundary and the lowest address in the array.
  std::size_t offset = 0;
  /// With 0, all values must be equal.
  std::ptrdiff_t stride = 1;
  Place place = Place::compute;
  /// Ends the allocation with the array, so that a memory checker sees a read past it.
  bool tight = false;
};

std::string describe(const Arrangement& arrangement);

/// An array with guard values before, after and between its elements. For reals they are signalling
/// NaNs, which spoil any result that reads them and which no arithmetic writes.
class Guarded {
 public:
  Guarded(tv::Context& context, Type type, const std::vector<Bits>& values,
          Arrangement arrangement = {});
  /// For an output: the elements start as guard values too.
  static Guarded blank(tv::Context& context, Type type, std::size_t size,
                       Arrangement arrangement = {});

  [[nodiscard]] const AnyView& view() const { return view_; }
  operator const AnyView&() const { return view_; }

  void set(std::size_t index, Bits value);
  /// The elements. Throws if a guard value has changed.
  [[nodiscard]] std::vector<Bits> read() const;

 private:
  /// The storage counts in the narrowest element type.
  using Unit = tv::bfloat16;

  [[nodiscard]] std::size_t slot_of(std::size_t index) const;
  Guarded(tv::Context& context, Type type, std::size_t size, const Bits* values,
          Arrangement arrangement);

  tv::Context* context_;
  Bits guard_;
  std::size_t first_slot_;
  std::vector<Unit> pageable_;
  tv::PinnedBuffer<Unit> pinned_;
  tv::Buffer<Unit> buffer_;
  tv::View<Unit> storage_;
  AnyView view_;
};

}  // namespace test
