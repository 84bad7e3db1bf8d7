#include "tests/support/checks.hpp"

#include <algorithm>
#include <cmath>
#include <random>

namespace test {
namespace {

using testing::AssertionFailure;
using testing::AssertionSuccess;

std::string label(const Data& data, const Arrangements& arrangements) {
  return std::to_string(data.size()) + " " + std::string(name(data.type)) + " (" + data.name +
         "); x " + describe(arrangements.x) + "; y " + describe(arrangements.y) + "; out " +
         describe(arrangements.out);
}

}  // namespace

Scalars awkward_scalars(Type type) {
  if (format(type).is_real()) return {encode(type, 1.7), encode(type, -0.3)};
  return {encode(type, 1'000'003), encode(type, -77)};
}

AssertionResult same_elements(Op op, Type type, const std::vector<Bits>& got,
                              const std::vector<Bits>& expected) {
  if (got.size() != expected.size()) return AssertionFailure() << "the lengths differ";
  const Format& f = format(type);
  for (std::size_t i = 0; i < got.size(); ++i) {
    if (got[i] == expected[i]) continue;
    if (op != Op::copy && f.is_nan(got[i]) && f.is_nan(expected[i])) continue;
    return AssertionFailure() << name(op) << ": element " << i << " is " << describe(type, got[i])
                              << ", not " << describe(type, expected[i]);
  }
  return AssertionSuccess();
}

AssertionResult same_result(const tv::Context& context, Bits got, const Expected& expected) {
  const auto& [type, bits, slack, too_large] = expected;
  if (too_large)
    return AssertionFailure() << "got " << describe(type, got) << " for a sum that does not fit";
  if (got == bits) return AssertionSuccess();
  if (!context.is_exact() && slack > 0 &&
      (std::isinf(slack) || std::abs(decode(type, got) - decode(type, bits)) <= slack)) {
    return AssertionSuccess();
  }
  return AssertionFailure() << "got " << describe(type, got) << ", not " << describe(type, bits);
}

AssertionResult maps_right(tv::Context& context, const Data& data, const Arrangements& arrangements,
                           std::span<const Op> ops) {
  const Scalars scalars = awkward_scalars(data.type);
  const Guarded x(context, data.type, data.x, arrangements.x);
  const Guarded y(context, data.type, data.y, arrangements.y);
  // One output serves all, since no operation gives what the one before it left.
  const Guarded out = Guarded::blank(context, data.type, data.size(), arrangements.out);
  for (const Op op : ops) {
    map(context, op, x, y, out, scalars);
    AssertionResult result = same_elements(op, data.type, out.read(), true_map(op, data, scalars));
    if (!result) return result << ", for " << label(data, arrangements);
  }
  if (x.read() == data.x && y.read() == data.y) return AssertionSuccess();
  return AssertionFailure() << "an input changed, for " << label(data, arrangements);
}

AssertionResult maps_right_in_place(tv::Context& context, const Data& data,
                                    const Arrangement& arrangement) {
  const Scalars scalars = awkward_scalars(data.type);
  for (const Op op : all_maps) {
    const std::vector<Bits> expected = true_map(op, data, scalars);
    for (const bool onto_x : {true, false}) {
      const Guarded x(context, data.type, data.x, arrangement);
      const Guarded y(context, data.type, data.y, arrangement);
      const Guarded& out = onto_x ? x : y;
      map(context, op, x, y, out, scalars);
      AssertionResult result = same_elements(op, data.type, out.read(), expected);
      if (!result) {
        return result << (onto_x ? ", onto x" : ", onto y") << ", for "
                      << label(data, {arrangement, arrangement, arrangement});
      }
    }
  }
  return AssertionSuccess();
}

Problem::Problem(tv::Context& context, const Data& data, const Truth& known,
                 const Arrangements& arrangements)
    : x(context, data.type, data.x, arrangements.x),
      y(context, data.type, data.y, arrangements.y),
      truth(known),
      context_(&context),
      out_(arrangements.out),
      label_(label(data, arrangements)) {}

AssertionResult Problem::judge(Op op, Bits got, const char* how) const {
  AssertionResult result = same_result(*context_, got, truth[op]);
  if (!result) result << ", as the " << how << " " << name(op) << " of " << label_;
  return result;
}

AssertionResult Problem::overflows(Op op, Delivery delivery) const {
  AnyAccumulator total(x.view().type, op);
  total.add(*context_, x, y);
  if (!total.holds(truth[op].bits, truth[op].too_large.value()))
    return AssertionFailure() << "the true value is wrong";
  return fails_with(
      tv::ErrorCode::overflow,
      [&] {
        if (delivery == Delivery::returned) return static_cast<void>(reduce(*context_, op, x, y));
        reduce_into(*context_, op, x, y, Guarded::blank(*context_, Type::i64, 1, out_));
        context_->synchronize();
      },
      "does not fit");
}

AssertionResult Problem::reduces_right(Delivery delivery, std::span<const Op> ops) const {
  const Type type = x.view().type;
  if (ops.empty()) ops = x.view().size == 0 ? sums_of(type) : reductions_of(type);
  for (const Op op : ops) {
    if (truth[op].too_large) {
      AssertionResult result = overflows(op, delivery);
      if (!result) return result << ", in the " << name(op) << " of " << label_;
      continue;
    }
    if (delivery != Delivery::written) {
      AssertionResult result = judge(op, reduce(*context_, op, x, y), "returned");
      if (!result) return result;
    }
    if (delivery != Delivery::returned) {
      const Guarded out = Guarded::blank(*context_, truth[op].type, 1, out_);
      reduce_into(*context_, op, x, y, out);
      AssertionResult result = judge(op, out.read()[0], "written");
      if (!result) return result;
    }
  }
  return AssertionSuccess();
}

AssertionResult Problem::accumulates_right(int pieces, unsigned seed) const {
  const Type type = x.view().type;
  std::minstd_rand random(seed);
  std::vector<std::size_t> cuts{0, x.view().size};
  for (int i = 1; i < pieces; ++i) cuts.push_back(random() % (x.view().size + 1));
  std::sort(cuts.begin(), cuts.end());

  for (const Op op : sums_of(type)) {
    std::array halves{AnyAccumulator(type, op), AnyAccumulator(type, op)};
    const std::size_t start = random();
    for (int i = pieces; i > 0; --i) {
      const std::size_t piece = (start + i) % pieces;
      const std::size_t count = cuts[piece + 1] - cuts[piece];
      halves[random() % 2].add(*context_, x.view().slice(cuts[piece], count),
                               y.view().slice(cuts[piece], count));
    }
    halves[0].merge(halves[1]);
    if (const std::optional<double> large = truth[op].too_large) {
      if (halves[0].holds(truth[op].bits, *large)) continue;
      return AssertionFailure() << "the true " << name(op) << " of " << label_ << " is wrong";
    }
    AssertionResult result = judge(op, halves[0].result(), "accumulated");
    if (!result) return result;
  }
  return AssertionSuccess();
}

AssertionResult reduces_right(tv::Context& context, const Data& data,
                              const Arrangements& arrangements) {
  return Problem(context, data, Truth(data), arrangements).reduces_right(Delivery::both);
}

AssertionResult fails_with(tv::ErrorCode code, const std::function<void()>& call,
                           std::string_view words) {
  try {
    call();
  } catch (const tv::Error& error) {
    const std::string_view message = error.what();
    if (error.code() == code && !message.empty() && message.find(words) != std::string_view::npos) {
      return AssertionSuccess();
    }
    return AssertionFailure() << "threw code " << static_cast<int>(error.code()) << ": " << message;
  }
  return AssertionFailure() << "nothing was thrown";
}

}  // namespace test
