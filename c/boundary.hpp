#pragma once

// Where C and Fortran enter the library: no exception leaves it.

#include <algorithm>
#include <string>

#include "truevec/truevec.h"
#include "truevec/truevec.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): C's name
struct truevec_context : truevec::Context {
  using Context::Context;
};

namespace truevec::c {

/// Keeps the message of the exception that is being handled, and returns its code.
int record_failure() noexcept;

int guarded(const auto& work) noexcept {
  try {
    work();
    return TRUEVEC_OK;
  } catch (...) {
    return record_failure();
  }
}

[[noreturn]] inline void refuse(const std::string& message) {
  throw Error(ErrorCode::invalid_argument, message);
}

template <class T>
T& required(T* pointer, const char* name) {
  if (pointer == nullptr) refuse(std::string(name) + " is a null pointer");
  return *pointer;
}

inline Memory memory_of(truevec_memory memory) {
  if (memory != TRUEVEC_HOST && memory != TRUEVEC_DEVICE) {
    refuse("memory is " + std::to_string(memory) + ", not TRUEVEC_HOST or TRUEVEC_DEVICE");
  }
  return memory == TRUEVEC_HOST ? Memory::host : Memory::device;
}

template <class T>
View<T> view_of(T* data, std::int64_t n, std::int64_t stride, truevec_memory memory) {
  if (n < 0) refuse("n is " + std::to_string(n) + ", which is negative");
  return {data, static_cast<std::size_t>(n), stride, memory_of(memory)};
}

/// A truevec_accumulator is the state of an Accumulator<double>.
using State = detail::Accumulation<double>;
static_assert(sizeof(State) == sizeof(truevec_accumulator));

inline State& state_of(truevec_accumulator* sum) {
  return reinterpret_cast<State&>(required(sum, "sum"));
}

template <class T>
void merge(State& state, const Accumulator<T>& piece) {
  using Narrow = detail::Accumulation<T>;
  const auto& words = detail::Inside::of(piece).word;
  State wide{};
  std::copy_n(words, Narrow::digits, wide.word + (Narrow::first_place - State::first_place));
  std::copy_n(words + Narrow::digits, detail::WideLayout::flags, wide.word + State::digits);
  state.merge(wide);
}

}  // namespace truevec::c

/// Calls the three macros with each reduction's name, for one suffix and type.
#define TRUEVEC_REDUCTIONS(OF_ONE, OF_TWO, OF_SPREAD, S, T) \
  OF_ONE(sum, S, T, T)                                      \
  OF_ONE(norm, S, T, T)                                     \
  OF_ONE(mean, S, T, T)                                     \
  OF_ONE(min, S, T, T)                                      \
  OF_ONE(max, S, T, T)                                      \
  OF_ONE(argmin, S, T, std::int64_t)                        \
  OF_ONE(argmax, S, T, std::int64_t)                        \
  OF_TWO(dot, S, T)                                         \
  OF_TWO(squared_distance, S, T)                            \
  OF_TWO(distance, S, T)                                    \
  OF_SPREAD(var, S, T)                                      \
  OF_SPREAD(stddev, S, T)
