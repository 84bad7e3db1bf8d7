#include "cli/result.hpp"

#include <cmath>
#include <iostream>

#include "cli/inputs.hpp"

namespace truevec::cli {

Result::Result(const Job& job, const io::ArrayInfo& info) : info_(info), tolerance_(job.tolerance) {
  if (job.expected) {
    expected_.emplace(open_array(*job.expected, {info.type}));
    comparison_.emplace(*expected_, info, io::Tolerance{job.tolerance});
  }
  if (job.output) {
    writer_.emplace(*job.output, info);
  } else if (!job.expected && !job.operation.is_reduction()) {
    writer_.emplace(io::standard_output, info);
  }
}

void Result::prepare_for(const io::Tiling& tiling) {
  if (comparison_ && comparison_->shapes_match()) expected_->prepare_for(tiling);
}

void Result::take(const io::Box& box, const void* values) {
  if (writer_) writer_->write(values, io::count(box.shape));
  if (comparison_) comparison_->compare(box, values);
  if (!writer_ && !comparison_) {
    io::with_type(info_.type, [&]<class T>(T) {
      std::cout << io::to_text(*static_cast<const T*>(values)) << '\n';
    });
  }
}

bool Result::finish() {
  if (writer_) writer_->commit();
  if (!comparison_ || !expected_) return true;
  print_verdict(*comparison_, *expected_);
  return comparison_->passed();
}

void Result::print_verdict(const io::Comparison& comparison, const io::Reader& expected) const {
  if (!comparison.shapes_match()) {
    std::cout << "The shapes differ: the result has " << io::describe(info_.shape)
              << " values, and " << expected.path() << " has "
              << io::describe(expected.info().shape) << '\n';
  } else {
    std::cout << "Largest difference: " << comparison.largest_difference();
    if (const auto& worst = comparison.worst()) {
      std::cout << ' ' << worst->describe() << '\n'
                << "Beyond the tolerance of " << tolerance_ << ": " << comparison.mismatches()
                << " of " << io::count(info_.shape) << " values"
                << (std::isfinite(comparison.largest_difference())
                        ? ""
                        : " (NaN and infinity never pass)");
    }
    std::cout << '\n';
  }
  std::cout << (comparison.passed() ? "The solution is correct\n"
                                    : "The solution is NOT correct\n");
}

}  // namespace truevec::cli
