#include "python/src/reduction.hpp"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string_view.h>

#include <algorithm>
#include <chrono>
#include <stdexcept>

#include "python/src/module.hpp"
#include "truevec/detail/total.hpp"

namespace truevec::python {
namespace {

using Clock = std::chrono::steady_clock;
using detail::Form;
using detail::Operation;
using detail::RawView;

/// How long work goes on before it looks for signals. Taking the GIL from a busy thread costs 5 ms.
constexpr std::chrono::milliseconds patience{100};

/// The most elements to reduce at once: a fraction of a second's work at the slowest, and enough at
/// the fastest to hide the start of the threads or of the pipeline.
std::size_t piece_size(const Call& call, BackendName backend) {
  if (call.x->gpu()) return std::size_t{1} << 36;
  return std::size_t{1} << (backend.value_or("cpu").starts_with("cpu") ? 24 : 28);
}

RawView part(RawView view, Type type, std::size_t first, std::size_t count) {
  if (view.size == 0) return view;
  view.data = static_cast<std::byte*>(view.data) +
              view.stride * static_cast<std::ptrdiff_t>(first * size_of(type));
  view.size = count;
  return view;
}

detail::ReduceCall raw_call(const Operation& reduction, Call& call, Form form, RawView out) {
  const auto views = as_vectors({pointer(call.x), pointer(call.y), nullptr}, reduction.is_index());
  return {reduction.op, call.x->type(), form, views[0], views[1], out};
}

void check_out(const Operation& reduction, const Operand& x, const Operand& out) {
  check_same_device(x, out);
  const std::string name(reduction.name);
  if (const Type type = reduction.result_type(x.type()); out.type() != type) {
    throw nb::type_error((name + " of " + name_of(x.type()) + " is " + name_of(type) +
                          " but out has dtype " + name_of(out.type()))
                             .c_str());
  }
  if (out.layout().size() != 1) {
    throw std::invalid_argument(name + " writes one element but out has shape " +
                                out.layout().shape_text());
  }
}

nb::object reduce(std::string_view name, nb::handle x, nb::handle y, nb::handle out,
                  BackendName backend) {
  const Operation& reduction = named(detail::reductions, name);
  Call call = read_inputs(reduction, x, y, !reduction.takes(Type::i64));
  check_takes(reduction, call.x->type(), name);

  if (out.is_none()) {
    std::int64_t result = 0;
    reduce_to_host(reduction, call, backend, Form::rounded, &result);
    return to_number(reduction.result_type(call.x->type()), &result);
  }

  Operand& target = call.out.emplace("out", out, Access::write);
  check_out(reduction, *call.x, target);
  const auto raw = raw_call(reduction, call, Form::rounded, as_vectors({&target}, false)[0]);
  execute(call, backend, [&](Context& context) { detail::run(context, raw); });
  return target.array();
}

}  // namespace

void check_takes(const Operation& reduction, Type type, std::string_view subject) {
  if (reduction.takes(type)) return;
  throw nb::type_error(
      (std::string(subject) + " takes a floating-point dtype, not " + name_of(type)).c_str());
}

void reduce_to_host(const Operation& reduction, Call& call, BackendName backend, Form form,
                    void* result) {
  const auto raw = raw_call(reduction, call, form, {result, 1});
  const std::size_t piece = piece_size(call, backend);
  if (raw.x.size <= piece) {
    return execute(call, backend, [&](Context& context) { detail::run(context, raw); });
  }

  detail::Total total(raw.op, raw.type);
  for (std::size_t done = 0; done < raw.x.size; check_signals()) {
    execute(call, backend, [&](Context& context) {
      for (const auto end = Clock::now() + patience; done < raw.x.size && Clock::now() < end;) {
        const std::size_t count = std::min(piece, raw.x.size - done);
        total.add(context, part(raw.x, raw.type, done, count), part(raw.y, raw.type, done, count),
                  done);
        done += count;
      }
    });
  }
  total.write(form, result);
}

void define_reduction(nb::module_& module) {
  module.def("reduce", reduce, nb::arg("name"), any("x"), any("y"), any("out"), any("backend"));
}

}  // namespace truevec::python
