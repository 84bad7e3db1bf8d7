#include "python/src/whole.hpp"

#include <algorithm>
#include <chrono>

#include "core/transfer/staging.hpp"
#include "python/src/merged.hpp"
#include "truevec/detail/raw_partial.hpp"

namespace truevec::python {
namespace {

using Clock = std::chrono::steady_clock;
using detail::Form;
using detail::Operation;
using detail::Pace;
using detail::RawArray;
using detail::RawView;

/// How long work goes on before it looks for signals. Taking the GIL from a busy thread costs 5 ms.
constexpr std::chrono::milliseconds patience{100};

/// The most elements to reduce at once: a fraction of a second's work at the slowest, and enough at
/// the fastest to hide the start of the threads or of the pipeline.
std::int64_t piece_size(const Call& call, BackendName backend) {
  if (raw(call.x).memory == Memory::device) return std::int64_t{1} << 36;
  return std::int64_t{1} << (backend.value_or("cpu").starts_with("cpu") ? 24 : 28);
}

/// A block of the inputs, whose elements in C order are the walk's from the one numbered `first`.
class Piece {
 public:
  Piece(const Call& call, const detail::Walk& walk, std::int64_t first, std::int64_t most)
      : call_(call), start_(walk.at(first)) {
    for (int i = 0; i < walk.rank; ++i) {
      const auto [extent, stride] = walk.axis[i];
      const std::int64_t taken = std::min(extent - first / size_ % extent, most / size_);
      extents_.insert(extents_.begin(), taken);
      x_strides_.insert(x_strides_.begin(), stride.x);
      y_strides_.insert(y_strides_.begin(), stride.y);
      size_ *= taken;
      if (taken < extent) break;
    }
  }

  [[nodiscard]] std::int64_t size() const { return size_; }
  [[nodiscard]] RawArray x() const { return part(call_.x, start_.x, x_strides_); }
  [[nodiscard]] RawArray y() const { return part(call_.y, start_.y, y_strides_); }

 private:
  [[nodiscard]] RawArray part(const std::optional<Operand>& input, std::int64_t start,
                              Extents strides) const {
    if (!input) return {};
    const auto element = static_cast<std::int64_t>(size_of(input->type()));
    return {static_cast<std::byte*>(input->raw().data) + start * element, extents_, strides,
            input->raw().memory};
  }

  const Call& call_;
  detail::Offsets start_;
  std::int64_t size_ = 1;
  detail::Shape extents_;
  detail::Shape x_strides_;
  detail::Shape y_strides_;
};

/// Calls `add(context, piece, first)` for each piece.
void for_each_piece(const Call& call, const detail::Walk& walk, BackendName backend,
                    const auto& add) {
  for (std::int64_t done = 0; done < walk.size; check_signals()) {
    execute(call, backend, [&](Context& context) {
      for (const auto end = Clock::now() + patience; done < walk.size && Clock::now() < end;) {
        const Piece piece(call, walk, done, piece_size(call, backend));
        add(context, piece, done);
        done += piece.size();
      }
    });
  }
}

/// Of at most one axis.
RawView vector_or_none(const RawArray& array) {
  return array.extents.empty() ? RawView{} : detail::as_vector(array);
}

void reduce_vectors(detail::Op op, const Call& call, const Merged& merged, BackendName backend,
                    Form form, const RawArray& out) {
  const Type type = call.x.value().type();
  if (call.out || merged.walk().size <= piece_size(call, backend)) {
    const detail::ReduceCall whole{op,         type,       form,
                                   merged.x(), merged.y(), {out.data, 1, 1, out.memory}};
    return execute(call, backend, [&](Context& context) { detail::run(context, whole); });
  }
  detail::Total total(op, type);
  for_each_piece(call, merged.walk(), backend,
                 [&](Context& context, const Piece& piece, std::int64_t first) {
                   total.add(context, vector_or_none(piece.x()), vector_or_none(piece.y()), first);
                 });
  total.write(form, out.data);
}

/// Only the kernels for vectors give an Accumulator's state, so each piece is made one.
detail::Total<> gather_and_sum(detail::Op op, const Call& call, const Merged& merged,
                               BackendName backend) {
  const Type type = call.x.value().type();
  detail::Total total(op, type);
  for_each_piece(call, merged.walk(), backend,
                 [&](Context& context, const Piece& piece, std::int64_t first) {
                   const auto gathered = [&](std::optional<detail::Compact>& copy, RawArray part) {
                     if (part.extents.empty()) return RawView{};
                     copy.emplace(context, part, type, detail::Compact::Order::c).load();
                     return RawView{copy->array().data, static_cast<std::size_t>(piece.size()), 1,
                                    context.memory()};
                   };
                   std::optional<detail::Compact> x;
                   std::optional<detail::Compact> y;
                   total.add(context, gathered(x, piece.x()), gathered(y, piece.y()), first);
                 });
  return total;
}

void reduce_as_group(const Formula& formula, const Call& call, const Merged& merged,
                     BackendName backend, const RawArray& out) {
  const detail::Op op = formula.reduction.op;
  const Type type = call.x.value().type();
  if (call.out || merged.walk().size <= piece_size(call, backend)) {
    const detail::GroupCall whole{op,  type, formula.out_type, raw(call.x), raw(call.y),
                                  out, {},   formula.options};
    return execute(call, backend, [&](Context& context) { detail::run(context, whole); });
  }
  detail::RawPartial total(op, type, {});
  for_each_piece(
      call, merged.walk(), backend, [&](Context& context, const Piece& piece, std::int64_t first) {
        total.add(context, {op, type, piece.x(), piece.y(), {}, 0, formula.options.skip_nan},
                  first);
      });
  total.write(op, formula.options.correction, formula.out_type, out.data);
}

}  // namespace

void reduce_whole(const Formula& formula, Call& call, BackendName backend, void* result) {
  const Operation& reduction = formula.reduction;
  const bool has_vector_kernel = !reduction.is_statistic() && !formula.options.skip_nan &&
                                 formula.out_type == reduction.result_type(call.x.value().type());
  const auto attempt = [&] {
    const Merged merged(call, reduction.is_index() ? Pace::given : Pace::inputs);
    const RawArray out = call.out ? call.out->raw() : RawArray{result};
    if (has_vector_kernel && merged.is_vector()) {
      reduce_vectors(reduction.op, call, merged, backend, Form::rounded, out);
    } else {
      reduce_as_group(formula, call, merged, backend, out);
    }
  };
  has_vector_kernel ? in_place_or_copied(call, attempt) : attempt();
}

detail::AnyPartial unrounded_sum(const Operation& reduction, Call& call, BackendName backend) {
  detail::AnyPartial sum{};
  in_place_or_copied(call, [&] {
    const Merged merged(call, Pace::inputs);
    if (merged.is_vector()) {
      reduce_vectors(reduction.op, call, merged, backend, Form::partial, RawArray{sum.data()});
    } else {
      gather_and_sum(reduction.op, call, merged, backend).write(Form::partial, sum.data());
    }
  });
  return sum;
}

}  // namespace truevec::python
