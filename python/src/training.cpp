// Updates of a model's weights, for truevec.torch. All arrays of a call are tensors, so one stream
// orders them.

#include <stdexcept>
#include <string>

#include "core/engine.hpp"
#include "core/training/job.hpp"
#include "python/src/call.hpp"
#include "python/src/module.hpp"

namespace truevec::python {
namespace {

/// The elements of an array, which must be in C order and beside `leader`.
void* elements_of(const Operand& array, const Operand& leader, Type type, std::int64_t size) {
  check_same_device(array, leader);
  const detail::RawArray raw = array.raw();
  bool contiguous = true;
  std::int64_t count = 1;
  for (std::size_t axis = raw.extents.size(); axis-- > 0; count *= raw.extents[axis])
    contiguous = contiguous && (raw.extents[axis] == 1 || raw.strides[axis] == count);
  if (array.type() == type && count == size && (contiguous || size == 0)) return raw.data;
  throw std::invalid_argument(array.name() + (" must be " + std::to_string(size)) +
                              " contiguous elements of " + name_of(type));
}

/// On the reals of `call.x`.
void run(const Call& call, const detail::TrainingJob& job) {
  check_takes(detail::facts(detail::Op::norm), job.type, "training");
  if (job.size == 0) return;
  execute(call, {}, [&](Context& context) { detail::Engine::of(context).backend->train(job); });
}

void collect(nb::handle gradient, nb::handle words, nb::handle refused) {
  Call call;
  const Operand& terms = call.x.emplace("gradient", gradient, Access::read);
  const Operand& sums = call.out.emplace("words", words, Access::write);
  const Operand marks("refused", refused, Access::write);
  const std::int64_t size = detail::count_of(terms.shape());
  auto* heads = static_cast<double*>(elements_of(sums, terms, Type::f64, 2 * size));
  void* bits = elements_of(marks, terms, Type::i32, (size + 31) / 32);
  run(call, {terms.type(), size,
             detail::CollectStep{elements_of(terms, terms, terms.type(), size), heads, heads + size,
                                 static_cast<std::uint32_t*>(bits)}});
}

/// A Python float, or one float32 beside the weights.
detail::Setting setting(const char* name, nb::handle given, const Operand& weights) {
  if (nb::isinstance<nb::float_>(given)) return {nb::cast<double>(given), nullptr};
  const Operand array(name, given, Access::read);
  return {0, static_cast<const float*>(elements_of(array, weights, Type::f32, 1))};
}

void adam(nb::handle param, nb::handle grad, nb::handle exp_avg, nb::handle exp_avg_sq,
          nb::handle max_exp_avg_sq, nb::handle step, nb::handle lr, nb::handle skip, double beta1,
          double beta2, double eps, double decay, bool decoupled, bool maximize) {
  Call call;
  const Operand& weights = call.out.emplace("param", param, Access::write);
  const Operand& gradient = call.x.emplace("grad", grad, Access::read);
  const Operand means("exp_avg", exp_avg, Access::write);
  const Operand squares("exp_avg_sq", exp_avg_sq, Access::write);
  std::optional<Operand> greatest;
  if (!max_exp_avg_sq.is_none()) greatest.emplace("max_exp_avg_sq", max_exp_avg_sq, Access::write);
  const std::int64_t size = detail::count_of(weights.shape());
  const auto data = [&](const Operand& x) { return elements_of(x, weights, weights.type(), size); };
  run(call, {weights.type(), size,
             detail::AdamStep{data(weights), data(gradient), data(means), data(squares),
                              greatest ? data(*greatest) : nullptr, setting("step", step, weights),
                              setting("lr", lr, weights), setting("found_inf", skip, weights),
                              beta1, beta2, eps, decay, decoupled, maximize}});
  means.finish_writing();
  squares.finish_writing();
  if (greatest) greatest->finish_writing();
}

}  // namespace

void define_training(nb::module_& module) {
  module.def("collect", collect);
  module.def("adam", adam, any("param"), any("grad"), any("exp_avg"), any("exp_avg_sq"),
             any("max_exp_avg_sq"), any("step"), any("lr"), any("skip"), nb::arg("beta1"),
             nb::arg("beta2"), nb::arg("eps"), nb::arg("decay"), nb::arg("decoupled"),
             nb::arg("maximize"));
}

}  // namespace truevec::python
