#include "tests/support/calls.hpp"

#include <bit>
#include <cstring>

#include "truevec/truevec.hpp"

namespace test {
namespace {

using tv::detail::visit_type;

static_assert(std::endian::native == std::endian::little,
              "Bits holds an element in its first bytes");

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

void map(tv::Context& context, Op op, const AnyView& x, const AnyView& y, const AnyView& out,
         Scalars scalars) {
  visit_type(out.type, [&]<class T>(T) {
    const auto a = typed<const T>(x);
    const auto b = typed<const T>(y);
    const auto c = typed<T>(out);
    const T alpha = load<T>(&scalars.alpha);
    switch (op) {
      case Op::add:
        return tv::add(context, a, b, c);
      case Op::subtract:
        return tv::subtract(context, a, b, c);
      case Op::multiply:
        return tv::multiply(context, a, b, c);
      case Op::squared_difference:
        return tv::squared_difference(context, a, b, c);
      case Op::scale:
        return tv::scale(context, alpha, a, c);
      case Op::axpby:
        return tv::axpby(context, alpha, a, load<T>(&scalars.beta), b, c);
      case Op::fill:
        return tv::fill(context, alpha, c);
      case Op::copy:
        return tv::copy(context, a, c);
      default:
        not_covered("map", name(op));
    }
  });
}

Bits reduce(tv::Context& context, Op op, const AnyView& x, const AnyView& y) {
  return visit_type(x.type, [&]<class T>(T) {
    const auto a = typed<const T>(x);
    const auto b = typed<const T>(y);
    if constexpr (tv::Real<T>) {
      if (op == Op::norm) return bits_of(tv::norm(context, a));
      if (op == Op::distance) return bits_of(tv::distance(context, a, b));
    }
    switch (op) {
      case Op::sum:
        return bits_of(tv::sum(context, a));
      case Op::dot:
        return bits_of(tv::dot(context, a, b));
      case Op::squared_distance:
        return bits_of(tv::squared_distance(context, a, b));
      case Op::min:
        return bits_of(tv::min(context, a));
      case Op::max:
        return bits_of(tv::max(context, a));
      case Op::argmin:
        return bits_of(tv::argmin(context, a));
      case Op::argmax:
        return bits_of(tv::argmax(context, a));
      default:
        not_covered("reduce", name(op));
    }
  });
}

void reduce_into(tv::Context& context, Op op, const AnyView& x, const AnyView& y,
                 const AnyView& out) {
  visit_type(x.type, [&]<class T>(T) {
    const auto a = typed<const T>(x);
    const auto b = typed<const T>(y);
    const auto total = typed<tv::Sum<T>>(out);
    if constexpr (tv::Real<T>) {
      if (op == Op::norm) return tv::norm(context, a, total);
      if (op == Op::distance) return tv::distance(context, a, b, total);
    }
    switch (op) {
      case Op::sum:
        return tv::sum(context, a, total);
      case Op::dot:
        return tv::dot(context, a, b, total);
      case Op::squared_distance:
        return tv::squared_distance(context, a, b, total);
      case Op::min:
        return tv::min(context, a, typed<T>(out));
      case Op::max:
        return tv::max(context, a, typed<T>(out));
      case Op::argmin:
        return tv::argmin(context, a, typed<std::int64_t>(out));
      case Op::argmax:
        return tv::argmax(context, a, typed<std::int64_t>(out));
      default:
        not_covered("reduce_into", name(op));
    }
  });
}

AnyAccumulator::AnyAccumulator(Type type, Op op) : type_(type), op_(op) {
  visit_type(type_, [&]<class T>(T) {
    const tv::Accumulator<T> zero;
    bytes_.resize(sizeof zero);
    std::memcpy(bytes_.data(), &zero, sizeof zero);
  });
}

void AnyAccumulator::add(tv::Context& context, const AnyView& x, const AnyView& y) {
  visit_type(type_, [&]<class T>(T) {
    auto total = load<tv::Accumulator<T>>(bytes_.data());
    const auto a = typed<const T>(x);
    if (op_ == Op::sum) {
      total.add(context, a);
    } else if (op_ == Op::dot || op_ == Op::norm) {
      total.add_products(context, a, op_ == Op::dot ? typed<const T>(y) : a);
    } else if (op_ == Op::squared_distance || op_ == Op::distance) {
      total.add_squared_differences(context, a, typed<const T>(y));
    } else {
      not_covered("AnyAccumulator", name(op_));
    }
    std::memcpy(bytes_.data(), &total, sizeof total);
  });
}

void AnyAccumulator::merge(const AnyAccumulator& other) {
  visit_type(type_, [&]<class T>(T) {
    auto total = load<tv::Accumulator<T>>(bytes_.data());
    total.merge(load<tv::Accumulator<T>>(other.bytes_.data()));
    std::memcpy(bytes_.data(), &total, sizeof total);
  });
}

bool AnyAccumulator::holds(Bits lowest, double nearest) const {
  auto total = load<tv::Accumulator<std::int64_t>>(bytes_.data());
  auto& state = tv::detail::Inside::of(total);
  state.carry();
  const std::int64_t* units = state.word - state.first_place;
  return units[0] + (static_cast<Bits>(units[1]) << 32) == lowest &&
         total.value<double>() == nearest;
}

Bits AnyAccumulator::result() const {
  return visit_type(type_, [&]<class T>(T) {
    const auto total = load<tv::Accumulator<T>>(bytes_.data());
    if constexpr (tv::Real<T>) {
      if (op_ == Op::norm || op_ == Op::distance) return bits_of(total.root());
    }
    return bits_of(total.value());
  });
}

}  // namespace test
