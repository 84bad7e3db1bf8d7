#include "python/src/call.hpp"

#include <algorithm>
#include <stdexcept>
#include <string>

#include "core/host/float_mode.hpp"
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

Type type_asked(nb::handle dtype) {
  return type_named(nb::str(invoke(imports.to_dtype_name, dtype)).c_str(), "the result");
}

void check_same_labels(const Operand& x, const Operand& y) {
  if (x.may_have_labels() && y.may_have_labels())
    invoke(imports.check_labels, x.array(), y.array(), std::ranges::equal(x.shape(), y.shape()));
}

}  // namespace

const detail::Operation& named(std::span<const detail::Operation> table, std::string_view name) {
  const auto row = std::ranges::find(table, name, &detail::Operation::name);
  if (row == table.end()) throw std::invalid_argument("no operation " + std::string(name));
  return *row;
}

void check_same_type(const Operand& a, const Operand& b) {
  if (a.type() == b.type()) return;
  throw nb::type_error(contrast(a, b, " has dtype ", std::mem_fn(&Operand::type_text)).c_str());
}

void check_same_shape(const Operand& a, const Operand& b) {
  if (std::ranges::equal(a.shape(), b.shape())) return;
  const auto text = [](const Operand& operand) { return detail::shape_text(operand.shape()); };
  throw std::invalid_argument(contrast(a, b, " has shape ", text));
}

void check_same_device(const Operand& a, const Operand& b) {
  if (a.gpu() == b.gpu()) return;
  throw std::invalid_argument(contrast(a, b, " is on ", std::mem_fn(&Operand::device_text)));
}

void make_agree(Operand& a, Operand& b, bool reals) {
  if (a.is_number() && !b.is_number()) return make_agree(b, a, reals);
  const bool moves = b.is_number() && !a.is_number();
  if (!moves) check_same_device(a, b);
  if (reals && !is_real(a.type()) && (moves || !is_real(b.type()))) a.prefer_reals();
  if (a.type() == b.type() && !moves) return;

  const auto dtype = [&] {
    const detail::DefaultFloatMode mode;
    return moves ? invoke(imports.dtype_beside, b.array(), b.name(), to_name(a.type()))
                 : invoke(imports.common_dtype, nb::str(a.dtype().c_str()),
                          nb::str(b.dtype().c_str()));
  }();
  const Type type = type_named(nb::str(dtype).c_str(), a.name());
  a.convert(reals && !is_real(type) ? Type::f64 : type);
  moves ? b.move_beside(a) : b.convert(a.type());
}

detail::RawView vector_of(const Operand& operand) {
  const detail::RawArray array = operand.raw();
  if (array.extents.size() == 1)
    return {array.data, array.extents[0], array.strides[0], array.memory};
  throw std::invalid_argument(operand.name() +
                              (" has shape " + detail::shape_text(operand.shape())) +
                              ", but must have one axis");
}

void check_takes(const detail::Operation& operation, Type type, std::string_view subject) {
  if (operation.takes(type)) return;
  const char* wanted = operation.domain == detail::Domain::reals    ? "a floating-point dtype"
                       : operation.domain == detail::Domain::floats ? "float32, float16 or bfloat16"
                                                                    : "int32 or int64";
  throw nb::type_error(
      (std::string(subject) + " takes " + wanted + ", not " + name_of(type)).c_str());
}

Call read_inputs(const detail::Operation& operation, nb::handle x, nb::handle y, bool reals) {
  Call call;
  if (operation.inputs == 0) return call;
  reals = reals && operation.takes(Type::f64);
  Operand& first = call.x.emplace("x", x, Access::read);
  if (operation.inputs == 1) {
    if (reals) first.prefer_reals();
    call.shape.assign(first.shape().begin(), first.shape().end());
    return call;
  }
  Operand& second =
      call.y.emplace(operation.fold == detail::Fold::weighted ? "weights" : "y", y, Access::read);
  make_agree(first, second, reals);
  const detail::SmallShape shape = detail::common_shape(first.raw(), second.raw());
  call.shape.assign(shape.begin(), shape.end());
  check_same_labels(first, second);
  return call;
}

void check_unlabelled(const Call& call) {
  for (const auto* input : {&call.x, &call.y}) {
    if (*input && (*input)->may_have_labels())
      invoke(imports.check_unlabelled, (*input)->array(), (*input)->name());
  }
}

Type result_type(const detail::Operation& reduction, std::string_view subject, const Call& call,
                 nb::handle dtype, bool running) {
  const Type input = call.x.value().type();
  const Type usual = reduction.result_type(input);
  Type type = call.out ? call.out->type() : usual;
  if (!dtype.is_none()) {
    type = type_asked(dtype);
    if (call.out && call.out->type() != type) {
      throw nb::type_error(
          ("dtype is " + name_of(type) + " but out has dtype " + call.out->type_text()).c_str());
    }
  }
  if (reduction.can_give(input, type) || (running && type == input)) return type;
  const std::string asked = call.out ? call.out->name() + std::string(" has dtype ") : "dtype is ";
  throw nb::type_error((std::string(subject) + " of " + call.x.value().type_text() + " is " +
                        name_of(usual) + " but " + asked + name_of(type))
                           .c_str());
}

Type result_type(const detail::Operation& reduction, std::string_view subject, Type input,
                 nb::handle dtype) {
  const Type usual = reduction.result_type(input);
  const Type type = dtype.is_none() ? usual : type_asked(dtype);
  if (reduction.can_give(input, type)) return type;
  throw nb::type_error((std::string(subject) + " of " + name_of(input) + " is " + name_of(usual) +
                        " but dtype is " + name_of(type))
                           .c_str());
}

void make_out(Call& call, Extents shape, Type type) {
  const Operand& out =
      call.out.emplace("out", call.x.value().empty(shape, type), Access::initialise);
  // JAX makes 32 bits of 64, unless it is told otherwise.
  if (out.type() == type) return;
  throw nb::type_error(
      ("the result is " + name_of(type) + ", but the library of x made " + out.type_text())
          .c_str());
}

void execute(const Call& call, BackendName name, const std::function<void(Context&)>& work,
             bool check) {
  const std::string_view backend = name.value_or("");
  // The first of these that is on a GPU gives the stream.
  const Operand* leader = nullptr;
  const auto& doubted = call.may_overflow ? call.x : call.indices;
  bool wait = check && doubted && doubted->gpu() && !doubted->is_captured();
  const auto order = [&](const Operand& array) {
    if (!array.gpu()) return;
    if (leader == nullptr) leader = &array;
    const bool elsewhere = array.stream()->handle != leader->stream()->handle;
    if (elsewhere) Lease(backend_on_gpu(backend, array), array.stream()).wait();
    wait = wait || elsewhere || array.needs_wait();
  };
  for (const auto* operand :
       {&call.out, &call.x, &call.y, &call.indices, &call.ends, &call.columns, &call.bias}) {
    if (*operand) order(**operand);
  }
  std::ranges::for_each(call.others, order);

  const auto attempt = [&] {
    Lease lease = leader != nullptr
                      ? Lease(backend_on_gpu(backend, *leader), leader->stream())
                      : Lease(std::string(backend.empty() ? "cpu" : backend), std::nullopt);
    call.may_stop ? lease.use_until_signalled(work) : lease.use(work);
    if (call.out) call.out->finish_writing();
    for (const Operand& other : call.others) other.finish_writing();
    if (wait) lease.wait();
  };
  // The free memory may all be in the cache of the arrays' library. A call that runs short has
  // changed nothing that it reads, so it can be made again.
  for (bool first = true;; first = false) {
    try {
      return attempt();
    } catch (const Error& error) {
      if (error.code() != ErrorCode::out_of_memory || leader == nullptr || call.with_ranks) throw;
      first ? leader->release_cache() : leader->raise_shortage(error.what());
    }
  }
}

}  // namespace truevec::python
