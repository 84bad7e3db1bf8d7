#include "tests/support/calls.hpp"

#include <bit>
#include <cstring>
#include <stdexcept>

#include "truevec/truevec.hpp"

namespace test {
namespace {

static_assert(std::endian::native == std::endian::little,
              "Bits holds an element in its first bytes");

constexpr std::array real_reductions{
    Reduction::sum,  Reduction::dot,      Reduction::squared_distance,
    Reduction::norm, Reduction::distance, Reduction::min,
    Reduction::max,  Reduction::argmin,   Reduction::argmax};
constexpr std::array integer_reductions{
    Reduction::sum,   Reduction::dot, Reduction::squared_distance,
    Reduction::min,   Reduction::max, Reduction::argmin,
    Reduction::argmax};

/// Calls `body` with a value of the element type.
auto with_type(Type type, auto body) {
  switch (type) {
    case Type::f32:
      return body(0.0F);
    case Type::f64:
      return body(0.0);
    case Type::f16:
      return body(tv::float16{});
    case Type::bf16:
      return body(tv::bfloat16{});
    case Type::i32:
      return body(std::int32_t{0});
    case Type::i64:
      return body(std::int64_t{0});
  }
  throw std::logic_error("no such type");
}

template <class T>
tv::View<T> typed(const AnyView& view) {
  return {static_cast<T*>(view.data), view.size, view.stride, view.memory};
}

template <class T>
T load(const void* bytes) {
  T value;
  std::memcpy(static_cast<void*>(&value), bytes, sizeof value);
  return value;
}

Bits bits_of(auto value) {
  Bits bits = 0;
  std::memcpy(&bits, &value, sizeof value);
  return bits;
}

}  // namespace

std::span<const Reduction> reductions_of(Type type) {
  if (format(type).is_real()) return real_reductions;
  return integer_reductions;
}

std::span<const Reduction> sums_of(Type type) {
  return reductions_of(type).first(reductions_of(type).size() - extremes.size());
}

const char* name(Map op) {
  return std::array{"add",   "subtract", "multiply", "squared_difference",
                    "scale", "axpby",    "fill",     "copy"}[static_cast<std::size_t>(op)];
}

const char* name(Reduction op) {
  return std::array{"sum", "dot", "squared_distance", "norm",  "distance",
                    "min", "max", "argmin",           "argmax"}[static_cast<std::size_t>(op)];
}

Type result_type(Reduction op, Type type) {
  if (op == Reduction::argmin || op == Reduction::argmax) return Type::i64;
  return op == Reduction::min || op == Reduction::max ? type : sum_type(type);
}

void map(tv::Context& context, Map op, const AnyView& x, const AnyView& y, const AnyView& out,
         Scalars scalars) {
  with_type(out.type, [&]<class T>(T) {
    const auto a = typed<const T>(x);
    const auto b = typed<const T>(y);
    const auto c = typed<T>(out);
    const T alpha = load<T>(&scalars.alpha);
    switch (op) {
      case Map::add:
        return tv::add(context, a, b, c);
      case Map::subtract:
        return tv::subtract(context, a, b, c);
      case Map::multiply:
        return tv::multiply(context, a, b, c);
      case Map::squared_difference:
        return tv::squared_difference(context, a, b, c);
      case Map::scale:
        return tv::scale(context, alpha, a, c);
      case Map::axpby:
        return tv::axpby(context, alpha, a, load<T>(&scalars.beta), b, c);
      case Map::fill:
        return tv::fill(context, alpha, c);
      case Map::copy:
        return tv::copy(context, a, c);
    }
  });
}

Bits reduce(tv::Context& context, Reduction op, const AnyView& x, const AnyView& y) {
  return with_type(x.type, [&]<class T>(T) {
    const auto a = typed<const T>(x);
    const auto b = typed<const T>(y);
    if constexpr (tv::Real<T>) {
      if (op == Reduction::norm) return bits_of(tv::norm(context, a));
      if (op == Reduction::distance) return bits_of(tv::distance(context, a, b));
    }
    switch (op) {
      case Reduction::sum:
        return bits_of(tv::sum(context, a));
      case Reduction::dot:
        return bits_of(tv::dot(context, a, b));
      case Reduction::squared_distance:
        return bits_of(tv::squared_distance(context, a, b));
      case Reduction::min:
        return bits_of(tv::min(context, a));
      case Reduction::max:
        return bits_of(tv::max(context, a));
      case Reduction::argmin:
        return bits_of(tv::argmin(context, a));
      case Reduction::argmax:
        return bits_of(tv::argmax(context, a));
      default:
        throw std::logic_error("integers have no root");
    }
  });
}

void reduce_into(tv::Context& context, Reduction op, const AnyView& x, const AnyView& y,
                 const AnyView& out) {
  with_type(x.type, [&]<class T>(T) {
    const auto a = typed<const T>(x);
    const auto b = typed<const T>(y);
    const auto total = typed<tv::Sum<T>>(out);
    if constexpr (tv::Real<T>) {
      if (op == Reduction::norm) return tv::norm(context, a, total);
      if (op == Reduction::distance) return tv::distance(context, a, b, total);
    }
    switch (op) {
      case Reduction::sum:
        return tv::sum(context, a, total);
      case Reduction::dot:
        return tv::dot(context, a, b, total);
      case Reduction::squared_distance:
        return tv::squared_distance(context, a, b, total);
      case Reduction::min:
        return tv::min(context, a, typed<T>(out));
      case Reduction::max:
        return tv::max(context, a, typed<T>(out));
      case Reduction::argmin:
        return tv::argmin(context, a, typed<std::int64_t>(out));
      case Reduction::argmax:
        return tv::argmax(context, a, typed<std::int64_t>(out));
      default:
        throw std::logic_error("integers have no root");
    }
  });
}

AnyAccumulator::AnyAccumulator(Type type, Reduction op) : type_(type), op_(op) {
  with_type(type_, [&]<class T>(T) {
    const tv::Accumulator<T> zero;
    bytes_.resize(sizeof zero);
    std::memcpy(bytes_.data(), &zero, sizeof zero);
  });
}

void AnyAccumulator::add(tv::Context& context, const AnyView& x, const AnyView& y) {
  with_type(type_, [&]<class T>(T) {
    auto total = load<tv::Accumulator<T>>(bytes_.data());
    const auto a = typed<const T>(x);
    if (op_ == Reduction::sum) {
      total.add(context, a);
    } else if (op_ == Reduction::dot || op_ == Reduction::norm) {
      total.add_products(context, a, op_ == Reduction::dot ? typed<const T>(y) : a);
    } else {
      total.add_squared_differences(context, a, typed<const T>(y));
    }
    std::memcpy(bytes_.data(), &total, sizeof total);
  });
}

void AnyAccumulator::merge(const AnyAccumulator& other) {
  with_type(type_, [&]<class T>(T) {
    auto total = load<tv::Accumulator<T>>(bytes_.data());
    total.merge(load<tv::Accumulator<T>>(other.bytes_.data()));
    std::memcpy(bytes_.data(), &total, sizeof total);
  });
}

Bits AnyAccumulator::result() const {
  return with_type(type_, [&]<class T>(T) {
    const auto total = load<tv::Accumulator<T>>(bytes_.data());
    if constexpr (tv::Real<T>) {
      if (op_ == Reduction::norm || op_ == Reduction::distance) return bits_of(total.root());
    }
    return bits_of(total.value());
  });
}

}  // namespace test
