#include "python/src/call.hpp"

#include <algorithm>
#include <stdexcept>
#include <string>

#include "python/src/imports.hpp"

namespace truevec::python {
namespace {

std::string contrast(const Operand& a, const Operand& b, const char* relation, const auto& text) {
  return a.name() + (relation + text(a)) + " but " + b.name() + relation + text(b);
}

/// The context's name for `backend` on the GPU that holds `operand`.
std::string backend_on_gpu(std::string_view backend, const Operand& operand) {
  const std::string name(backend.empty() ? "cuda" : backend.substr(0, backend.find(':')));
  std::string id = name + ":" + std::to_string(*operand.gpu());
  if (name == "cpu" || (backend.size() > name.size() && backend != id)) {
    throw std::invalid_argument(operand.name() + (" is on " + operand.device_text()) +
                                ", which backend '" + std::string(backend) + "' cannot reach");
  }
  return id;
}

void check_same_labels(const Operand& x, const Operand& y) {
  if (x.may_have_labels() && y.may_have_labels())
    invoke(imports.check_labels, x.array(), y.array());
}

}  // namespace

const detail::Operation& named(std::span<const detail::Operation> table, std::string_view name) {
  const auto row = std::ranges::find(table, name, &detail::Operation::name);
  if (row == table.end()) throw std::invalid_argument("no operation " + std::string(name));
  return *row;
}

void check_same_type(const Operand& a, const Operand& b) {
  if (a.type() == b.type()) return;
  const auto text = [](const Operand& operand) { return name_of(operand.type()); };
  throw nb::type_error(contrast(a, b, " has dtype ", text).c_str());
}

void check_same_shape(const Operand& a, const Operand& b) {
  if (a.layout().same_shape(b.layout())) return;
  const auto text = [](const Operand& operand) { return operand.layout().shape_text(); };
  throw std::invalid_argument(contrast(a, b, " has shape ", text));
}

void check_same_device(const Operand& a, const Operand& b) {
  if (a.gpu() == b.gpu()) return;
  throw std::invalid_argument(contrast(a, b, " is on ", std::mem_fn(&Operand::device_text)));
}

Call read_inputs(const detail::Operation& operation, nb::handle x, nb::handle y, bool reals) {
  Call call;
  if (operation.inputs > 0) call.x.emplace("x", x, Access::read);
  if (operation.inputs > 1) {
    call.y.emplace("y", y, Access::read);
    check_same_device(*call.x, *call.y);
    reals = reals || call.x->type() == Type::f64 || call.y->type() == Type::f64;
  }
  for (Operand* input : {pointer(call.x), pointer(call.y)}) {
    if (reals && input != nullptr) input->prefer_reals();
  }
  if (call.y) {
    check_same_type(*call.x, *call.y);
    check_same_shape(*call.x, *call.y);
    check_same_labels(*call.x, *call.y);
  }
  return call;
}

std::array<detail::RawView, 3> as_vectors(const std::array<Operand*, 3>& operands, bool c_order) {
  const Layout& first = (*std::ranges::find_if(operands, std::identity{}))->layout();
  Order order = c_order ? first.c_order() : first.memory_order();
  const auto fits = [&](const Operand* operand) {
    return operand == nullptr || operand->view(order).has_value();
  };
  if (!std::ranges::all_of(operands, fits)) order = first.c_order();

  std::array<detail::RawView, 3> views;
  std::ranges::transform(operands, views.begin(), [&](Operand* operand) {
    if (!fits(operand)) operand->use_copy();
    return operand != nullptr ? operand->view(order).value() : detail::RawView{};
  });
  return views;
}

void execute(const Call& call, BackendName name, const std::function<void(Context&)>& work) {
  const std::string_view backend = name.value_or("");
  // The first of these that is on a GPU gives the stream.
  const Operand* leader = nullptr;
  bool wait = false;
  for (const auto* operand : {&call.out, &call.x, &call.y}) {
    if (!*operand || !(*operand)->gpu()) continue;
    const Operand& array = **operand;
    if (leader == nullptr) leader = &array;
    const bool elsewhere = array.stream()->handle != leader->stream()->handle;
    if (elsewhere) Lease(backend_on_gpu(backend, array), array.stream()).wait();
    wait = wait || elsewhere || array.needs_wait();
  }

  Lease lease = leader != nullptr
                    ? Lease(backend_on_gpu(backend, *leader), leader->stream())
                    : Lease(std::string(backend.empty() ? "cpu" : backend), std::nullopt);
  lease.use(work);
  if (call.out) call.out->finish_writing();
  if (wait) lease.wait();
}

}  // namespace truevec::python
