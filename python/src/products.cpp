// Matrix products and distances.

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string_view.h>

#include "core/plan/matmul.hpp"
#include "python/src/call.hpp"
#include "python/src/module.hpp"

namespace truevec::python {
namespace {

/// `structure` has the offsets, the columns and the number of columns.
detail::RawCsr read_csr(Call& call, const Operand& values, nb::handle structure) {
  const Operand& offsets = call.indices.emplace("a's offsets", structure[0], Access::read);
  const Operand& columns = call.columns.emplace("a's columns", structure[1], Access::read);
  check_same_device(values, offsets);
  check_same_device(values, columns);
  return {{detail::By::segments, {}, vector_of(offsets), offsets.type()},
          {detail::By::keys, {}, vector_of(columns), columns.type()},
          vector_of(values),
          nb::cast<std::int64_t>(structure[2])};
}

/// With a `structure`, `a` is the values of a sparse matrix.
nb::object product(std::string_view name, nb::handle a, nb::handle structure, nb::handle b,
                   nb::handle bias, nb::handle dtype, nb::handle out, nb::handle check,
                   BackendName backend) {
  const detail::Op op = name == "cdist" ? detail::Op::distance : detail::Op::dot;
  Call call;
  Operand& left = call.x.emplace("a", a, Access::read);
  Operand& right = call.y.emplace("b", b, Access::read);
  make_agree(left, right, op == detail::Op::distance);
  check_takes(detail::facts(op), left.type(), name);
  check_unlabelled(call);
  if (!out.is_none()) check_same_device(left, call.out.emplace("out", out, Access::write));
  const Type type = result_type(detail::facts(op), name, call, dtype);

  detail::MatmulCall raw{op, left.type(), type, left.raw(), nullptr, right.raw(), std::nullopt, {}};
  std::optional<detail::RawCsr> sparse;
  if (!structure.is_none()) raw.sparse = &sparse.emplace(read_csr(call, left, structure));
  const detail::Shape shape = detail::product_shape(raw);
  if (!call.out) make_out(call, shape, type);
  const Operand& result = call.out.value();
  raw.out = result.raw();
  if (!bias.is_none()) {
    Operand& given = call.bias.emplace("bias", bias, Access::read);
    if (type == Type::f64) given.prefer_reals();
    check_same_device(left, given);
    check_same_type(given, result);
    raw.bias = given.raw();
  }
  call.may_overflow = !is_real(type);
  // The bias may be `out`.
  call.may_stop = out.is_none() || bias.is_none();
  execute(
      call, backend, [&](Context& context) { detail::run(context, raw); }, is_true(check));
  return result.array();
}

}  // namespace

void define_products(nb::module_& module) {
  module.def("product", product, nb::arg("name"), any("a"), any("structure"), any("b"), any("bias"),
             any("dtype"), any("out"), any("check"), any("backend"));
}

}  // namespace truevec::python
