#pragma once

// Random numbers by index, from Philox4x32-10. An element depends only on the seed, its type, and
// `start` plus its index in C order, modulo 2^64: not on the backend, the strides, or how an array
// is divided between calls. `uniform` and `normal` are made of the same bits, so are independent
// only with different seeds. They are not for cryptography.

#include <cstdint>

#include "truevec/context.hpp"
#include "truevec/detail/calls.hpp"

namespace truevec {
namespace detail {

template <class Out>
void draw(Context& context, Op op, Out&& out, std::uint64_t seed, std::uint64_t start) {
  run(context,
      MapCall{op, type_of<ElementOf<Out>>, RawArray{}, RawArray{}, raw_array(as_nd_view(out)),
              Scalar(static_cast<std::int64_t>(seed)), Scalar(static_cast<std::int64_t>(start))});
}

}  // namespace detail

/// Fills `out` with multiples of 2^-digits of its type, from 0 to below 1, each as likely.
template <detail::RealArray Out>
requires detail::OutputLike<Out, Out>
void uniform(Context& context, Out&& out, std::uint64_t seed, std::uint64_t start = 0) {
  detail::draw(context, detail::Op::uniform, out, seed, start);
}

/// Fills `out` with normal numbers of mean 0 and variance 1.
template <detail::RealArray Out>
requires detail::OutputLike<Out, Out>
void normal(Context& context, Out&& out, std::uint64_t seed, std::uint64_t start = 0) {
  detail::draw(context, detail::Op::normal, out, seed, start);
}

}  // namespace truevec
