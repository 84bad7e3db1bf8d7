#include "perf/harness/problem.hpp"

#include <cmath>
#include <cstring>
#include <utility>

#include "perf/output/table.hpp"
#include "truevec/context.hpp"

namespace truevec::perf {

Problem::Problem(const Case& work, const Reference& reference, Site& site, int first_slot)
    : site_(&site),
      operands_{work.op, work.type, work.size, work.stride, site.stream()},
      bits_(reference.bits),
      tolerance_(reference.tolerance),
      overflows_ordinary_arithmetic_(work.data == Data::wide || work.data == Data::worst) {
  const auto place = [&](int k) {
    return Placement{work.type, work.size, work.stride, work.offsets[k]};
  };
  operands_.x = site.input(first_slot, place(0), reference.x);
  operands_.y =
      work.op->inputs == 2 ? site.input(first_slot + 1, place(1), reference.y) : operands_.x;
  operands_.out =
      site.output(first_slot + 2, work.op->is_reduction() ? Placement{Type::i64, 1} : place(2));
}

Contender Problem::contender(std::string name, Call run, bool exact) const {
  return {std::move(name), std::move(run), [*this] { poison(); },
          [*this, exact] { return check(exact); }};
}

Contender Problem::contender(Context& context, const std::string& name) const {
  return contender(name.empty() ? context.backend() : name, library_call(context, operands_),
                   context.is_exact());
}

std::uint64_t Problem::written_bits() const {
  std::uint64_t bits = 0;
  site_->copy_bytes(&bits, operands_.out, size_of(operands_.op->result_type(operands_.type)));
  return bits;
}

double Problem::error_in_ulps() const {
  const Type type = operands_.op->result_type(operands_.type);
  const double right = value_of(type, bits_);
  const double ulp = std::abs(value_of(type, bits_ + 1) - right);
  return std::abs(value_of(type, written_bits()) - right) / ulp;
}

void Problem::poison() const {
  if (!operands_.op->is_reduction()) return site_->poison(operands_);
  const std::uint64_t spoiled = ~bits_;
  site_->copy_bytes(operands_.out, &spoiled, sizeof spoiled);
}

std::string Problem::check(bool exact) const {
  if (!operands_.op->is_reduction()) {
    const std::size_t wrong = site_->count_wrong(operands_);
    if (wrong == 0) return {};
    return std::to_string(wrong) + " of " + std::to_string(operands_.size) + " elements differ";
  }

  const Type type = operands_.op->result_type(operands_.type);
  const std::uint64_t bits = written_bits();
  const std::uint64_t spoiled = ~bits_;
  if (bits == bits_) return {};
  if (std::memcmp(&bits, &spoiled, size_of(type)) == 0) return "no result was written";

  const double got = value_of(type, bits);
  const double expected = value_of(type, bits_);
  if (!exact && operands_.op->is_sum() && is_real(type)) {
    if (std::abs(got - expected) <= tolerance_) return {};
    if (overflows_ordinary_arithmetic_ && !std::isfinite(got)) return {};
  }
  return "got " + shortest_text(got) + ", expected " + shortest_text(expected);
}

}  // namespace truevec::perf
