#pragma once

#include <type_traits>

#include "core/training/adam.hpp"
#include "core/training/collect.hpp"

namespace truevec::detail {

/// Calls `visitor(std::type_identity<Updater>{}, step)`. The backend makes an Updater from the step
/// where it computes and, unless that `is_idle()`, calls `update(i, load(i))` for each weight. The
/// two halves let it have several loads under way.
template <class Visitor>
void visit_training(const TrainingJob& job, const Visitor& visitor) {
  visit_type(job.type, [&](auto element) {
    using T = decltype(element);
    if constexpr (Real<T>) {
      if (const auto* adam = std::get_if<AdamStep>(&job.step)) {
        adam->greatest_squares != nullptr ? visitor(std::type_identity<Adam<T, true>>{}, *adam)
                                          : visitor(std::type_identity<Adam<T, false>>{}, *adam);
      } else {
        visitor(std::type_identity<Collector<T>>{}, std::get<CollectStep>(job.step));
      }
    }
  });
}

}  // namespace truevec::detail
