#pragma once

// Calls of the layers and their gradients, on seeded data, that any context can run.

#include <functional>
#include <string>
#include <vector>

#include "core/plan/matmul_job.hpp"
#include "tests/groups/support/arrays.hpp"
#include "tests/support/guarded.hpp"
#include "tests/support/random.hpp"
#include "truevec/layers.hpp"

namespace test {

struct LayerArray {
  Type type;
  Numbers extents;
  /// In C order. An output has none.
  std::vector<Bits> values{};
  /// Whether the first axis is the fastest in memory.
  bool turned = false;
  std::size_t offset = 0;
};

struct LayerCase {
  std::string name;
  std::vector<LayerArray> arrays;
  std::function<void(tv::Context&, const std::vector<tv::detail::TypedArray>&)> run;
};

enum class LayerData {
  /// Near 1, with every digit in use.
  usual,
  /// Small whole numbers and zeros, whose sums are often ties.
  whole,
  /// From all of the type's range.
  wide,
  /// Huge ones that cancel, among middling and tiny ones.
  cancelling,
  /// Usual ones, with a few infinities and NaNs.
  special,
  count
};

/// Makes calls of one type and kind of numbers, with their arrays in varied layouts. Each runs
/// forwards and then backwards.
class LayerMaker {
 public:
  LayerMaker(Bits seed, Type type, LayerData numbers)
      : random_(seed), type_(type), numbers_(numbers) {}

  LayerCase softmax(bool log, const Numbers& extents, std::int64_t axis);
  LayerCase norm(bool centred, std::int64_t rows, std::int64_t length);
  /// Every single step. Its inputs after the second vary only along `axis`, or are a number.
  LayerCase single_steps(const Numbers& extents, std::size_t axis);

  enum class Mask { none, flags, added, padding, count };
  struct Attention {
    std::int64_t batches;
    std::int64_t key_heads;
    std::int64_t group;
    std::int64_t queries;
    std::int64_t keys;
    std::int64_t depth;
    std::int64_t width;
  };
  LayerCase attention(Attention shape, bool causal, Mask mask);

  LayerCase conv(const Numbers& x, const Numbers& w, const tv::ConvOptions& options);

 private:
  LayerArray output(Type type, const Numbers& extents);
  LayerArray input(const Numbers& extents);
  Bits number();
  [[nodiscard]] std::string named(const std::string& layer, const Numbers& extents) const;

  Random random_;
  Type type_;
  LayerData numbers_;
};

/// The elements of every array after the call, in C order.
std::vector<std::vector<Bits>> results_of(tv::Context& context, const LayerCase& layer,
                                          const tv::detail::Probe& probe = {},
                                          Place place = Place::compute);

}  // namespace test
