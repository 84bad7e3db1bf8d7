#pragma once

// An operation as plain data: how every front end reaches the compiled library.

#include <cstdint>
#include <cstring>
#include <optional>

#include "truevec/detail/operations.hpp"
#include "truevec/grouping.hpp"

namespace truevec {
class Context;
}

namespace truevec::detail {

/// One element of any type.
class Scalar {
 public:
  Scalar() = default;
  template <Element T>
  explicit Scalar(T value) {
    std::memcpy(&bytes_, &value, sizeof value);
  }

  template <Element T>
  [[nodiscard]] T as() const {
    T value;
    std::memcpy(static_cast<void*>(&value), &bytes_, sizeof value);
    return value;
  }

 private:
  std::uint64_t bytes_ = 0;
};

/// The inputs broadcast to the shape of `out`. What the operation does not take is ignored. For a
/// random one, `alpha` is the seed and `beta` the first element's index, both as `std::int64_t`.
struct MapCall {
  Op op;
  Type type;
  RawArray x;
  RawArray y;
  RawArray out;
  Scalar alpha{};
  Scalar beta{};
};

/// What a reduction writes for each output.
enum class Form {
  rounded,
  /// The state of an Accumulator, in host memory. It is for one sum of everything.
  wide,
  /// The cell of a RawPartial, which alone asks for it.
  partial
};

struct OwnKernel;

/// Any reduction or statistic, over any grouping. `x` and `y` broadcast together.
struct ReduceCall {
  Op op;
  Type type;
  Type out_type{};
  RawArray x{};
  RawArray y{};
  RawArray out{};
  RawGrouping grouping{};
  ReduceOptions options{};
  /// For `sum` by keys, as `index_add`: what `out` holds is one more term, and no key is negative.
  bool onto = false;
  Form form = Form::rounded;
  /// For the cuda backend: it computes the elements of `x`, whose data is never read.
  const OwnKernel* kernel = nullptr;
};

class RawPartial;

/// Prefix sums along an axis. Without one they run through `x` in C order, and `out` has either the
/// shape of `x` or one axis.
struct ScanCall {
  Type type;
  Type out_type;
  RawArray x;
  RawArray out;
  std::optional<std::int64_t> axis;
  /// If not null, the sums that the lines start from, in C order. The call adds its terms to them,
  /// unless it has a grouping. Then their first axis numbers the groups.
  RawPartial* carry = nullptr;
  /// Segments or keys, each with its own running sum along axis 0.
  RawGrouping grouping{};
  bool skip_nan = false;
};

struct RawCsr {
  RawGrouping offsets;
  RawGrouping columns;
  RawView values;
  std::int64_t column_count;
};

/// `matmul` for Op::dot, and `cdist` for Op::distance.
struct MatmulCall {
  Op op;
  Type type;
  Type out_type;
  RawArray a;
  /// If not null, it stands for `a`.
  const RawCsr* sparse;
  RawArray b;
  std::optional<RawArray> bias;
  RawArray out;
};

/// Checks the call and runs it.
void run(Context& context, const MapCall& call);
void run(Context& context, const ReduceCall& call);
void run(Context& context, const ScanCall& call);
void run(Context& context, const MatmulCall& call);

/// Vectors have one length, since their types do not ask for broadcasting.
void check_same_length(const char* name, const RawView& x, const char* other, const RawView& y);

/// Whether the true value of a sum of so many terms may lie outside its result's type.
constexpr bool may_overflow(Op op, Type type, Type out_type, std::int64_t terms) {
  const bool roomy = op == Op::sum && size_of(out_type) > size_of(type) && terms >> 32 == 0;
  return facts(op).is_sum() && !is_real(out_type) && !roomy;
}

}  // namespace truevec::detail
