#include "cli/result.hpp"

#include <algorithm>
#include <cmath>
#include <iostream>

#include "cli/inputs.hpp"

namespace truevec::cli {

namespace {

/// The labs' rule, but at most 1% of the greatest expected magnitude.
io::Tolerance tolerance_for_lab(const io::Reader& expected) {
  return io::with_type(expected.info().type, [&]<class T>(T) {
    std::vector<T> values(io::count(expected.info().shape));
    if (!values.empty())
      expected.read(io::whole(expected.info().shape), io::Order::c, values.data());
    double greatest = 0;
    for (const T value : values)
      greatest = std::max(greatest, std::abs(static_cast<double>(value)));
    return io::Tolerance{std::min(0.2, greatest / 100)};
  });
}

}  // namespace

Result::Result(const Job& job, const Output& output) : info_(output.result) {
  if (job.expected) {
    const io::Reader& expected = expected_.emplace(
        *job.expected, io::TextOptions{.type = info_.type, .keeps_digits = !job.tolerance});
    check_order(output.names, "the result", expected);
    tolerance_ = job.tolerance                          ? io::Tolerance{*job.tolerance}
                 : expected.format() == io::Format::raw ? tolerance_for_lab(expected)
                                                        : io::Tolerance{.as_written = true};
    comparison_.emplace(expected, info_, tolerance_);
  }
  if (job.output || !job.text.keys.empty()) {
    writer_.emplace(job.output.value_or(std::string(io::standard_stream)), info_,
                    io::Digits::shortest, output.names, output.keys);
  } else if (!job.expected && !output.gives_number) {
    writer_.emplace(io::standard_output, info_);
  }
}

void Result::prepare_for(const io::Shape& tile) {
  piece_size_ = io::count(tile);
  if (piece_size_ > 0 && io::run_length(tile, info_.shape, info_.order) != piece_size_) {
    waiting_.emplace(info_);
  }
  if (comparison_ && comparison_->shapes_match()) {
    expected_->prepare_for(io::Tiling(info_.shape, info_.order, piece_size_).tile());
  }
}

void Result::take(const io::Box& box, const void* values) {
  waiting_ ? waiting_->write(box, values) : pass_on(box, values);
}

void Result::pass_on(const io::Box& box, const void* values) {
  if (writer_) writer_->write(values, io::count(box.shape));
  if (comparison_) comparison_->compare(box, values);
  if (!writer_ && !comparison_) {
    number_ = io::with_type(
        info_.type, [&]<class T>(T) { return io::to_text(*static_cast<const T*>(values)) + '\n'; });
  }
}

void Result::pass_on(io::TemporaryArray array) {
  const io::InputFile file = std::move(array).read_as("the temporary result");
  const io::Tiling tiling(info_.shape, info_.order, piece_size_);
  const std::size_t element = io::size_of(info_.type);
  std::vector<std::byte> values(piece_size_ * element);
  for (std::size_t number = 0, offset = 0; number < tiling.size(); ++number) {
    const std::size_t bytes = io::count(tiling[number].shape) * element;
    file.read(offset, bytes, values.data());
    pass_on(tiling[number], values.data());
    offset += bytes;
  }
}

bool Result::finish() {
  if (waiting_) pass_on(std::move(*waiting_));
  std::cout << number_;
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
                << (tolerance_.as_written
                        ? "Unequal in the digits written"
                        : io::concat("Beyond the tolerance of ", tolerance_.absolute))
                << ": " << comparison.mismatches() << " of " << io::count(info_.shape) << " values"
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
