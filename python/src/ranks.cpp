// The library's collectives, on those of mpi4py.

#include "python/src/ranks.hpp"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <numeric>

#include "python/src/call.hpp"
#include "python/src/module.hpp"
#include "truevec/detail/accumulation.hpp"

namespace truevec::python {
namespace {

nb::object memory_view(const void* data, std::size_t bytes) {
  static char nothing = 0;
  char* start = bytes > 0 ? static_cast<char*>(const_cast<void*>(data)) : &nothing;
  return nb::steal(PyMemoryView_FromMemory(start, static_cast<Py_ssize_t>(bytes), PyBUF_WRITE));
}

detail::Exchanges exchanges_of(nb::handle ranks, int rank) {
  const auto exchange = [=](const char* name, bool gathers) {
    return [=](const void* from, std::span<const int> counts, void* to) {
      const nb::gil_scoped_acquire held;
      const std::size_t whole = std::reduce(counts.begin(), counts.end());
      const std::size_t slice = counts[rank];
      invoke(property(ranks, name), memory_view(from, gathers ? slice : whole),
             std::vector(counts.begin(), counts.end()),
             memory_view(to, gathers ? whole : slice * counts.size()));
    };
  };
  return {exchange("all_to_all", false), exchange("all_gather", true)};
}

nb::object add_arrays(nb::handle ranks, nb::handle x, nb::handle out, BackendName backend) {
  Call call = read_inputs(facts(detail::Op::copy), x, {});
  const Operand& input = call.x.value();
  check_unlabelled(call);
  if (out.is_none()) {
    make_out(call, input.shape(), input.type());
  } else {
    check_same_device(input, call.out.emplace("out", out, Access::write));
    check_same_type(input, *call.out);
  }
  const detail::Ranks all = ranks_of(ranks);
  const detail::Exchanges exchanges = exchanges_of(ranks, all.rank);
  call.with_ranks = true;
  execute(call, backend, [&](Context& context) {
    all_reduce(all, exchanges, context, input.type(), input.raw(), raw(call.out));
  });
  return call.out.value().array();
}

detail::RawPartial add_partials(nb::handle ranks, const detail::RawPartial& partial) {
  const detail::Ranks all = ranks_of(ranks);
  const WithoutGil released;
  return all_reduce(all, [&] { return partial; });
}

/// `states` are those of Accumulators, side by side.
nb::bytes add_states(nb::handle ranks, std::string_view dtype, const nb::bytes& states) {
  const detail::Ranks all = ranks_of(ranks);
  const Type type = type_named(dtype, "the accumulator");
  std::vector<std::int64_t> words(states.size() / sizeof(std::int64_t));
  std::ranges::copy(bytes_of(states).first(words.size() * sizeof(std::int64_t)),
                    std::as_writable_bytes(std::span(words)).begin());
  {
    const WithoutGil released;
    const auto count = static_cast<std::int64_t>(words.size() / detail::wide_layout(type).words());
    agree(all, [&] { return std::vector<std::int64_t>{count, static_cast<int>(type)}; });
    all_reduce(all, type, words.data(), count);
  }
  return as_bytes(std::as_bytes(std::span(words)));
}

}  // namespace

detail::Ranks ranks_of(nb::handle ranks) {
  return {nb::cast<int>(property(ranks, "rank")), nb::cast<int>(property(ranks, "size")),
          [ranks](std::span<std::int64_t> words, detail::Combine how) {
            const nb::gil_scoped_acquire held;
            invoke(property(ranks, "combine"), memory_view(words.data(), words.size_bytes()),
                   how == detail::Combine::max);
          }};
}

void define_ranks(nb::module_& module) {
  module.def("add_arrays", add_arrays, nb::arg("ranks"), any("x"), any("out"), any("backend"));
  module.def("add_partials", add_partials);
  module.def("add_states", add_states);
}

}  // namespace truevec::python
