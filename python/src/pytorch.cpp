#include "python/src/pytorch.hpp"

#include <cstdint>
#include <string_view>

namespace truevec::python::pytorch {
namespace {

/// DLPack's DLPackExchangeAPI. Its functions return 0, or set a Python error.
struct ExchangeTable {
  std::uint32_t major;
  std::uint32_t minor;
  const ExchangeTable* previous;
  void* owning_functions[3];
  int (*describe)(void* object, nb::dlpack::dltensor* tensor);
  int (*current_stream)(std::int32_t device_type, std::int32_t device_id, void** stream);
};

// Set together, when the first tensor comes, and held until the process ends.
const ExchangeTable* table = nullptr;
nb::handle tensor_type;
nb::handle requires_grad;
nb::handle is_neg;
nb::handle increment_version;

void recognise(nb::handle type) {
  if (std::string_view(reinterpret_cast<PyTypeObject*>(type.ptr())->tp_name) != "Tensor") return;
  const nb::object torch = nb::borrow(PyDict_GetItemString(PyImport_GetModuleDict(), "torch"));
  if (!torch.is_valid() || !type.is(nb::getattr(torch, "Tensor", nb::none()))) return;
  const nb::object capsule = nb::getattr(type, "__dlpack_c_exchange_api__", nb::none());
  if (PyCapsule_IsValid(capsule.ptr(), "dlpack_exchange_api") == 0) return;
  const auto* offered =
      static_cast<ExchangeTable*>(PyCapsule_GetPointer(capsule.ptr(), "dlpack_exchange_api"));
  if (offered->major != 1 || offered->describe == nullptr) return;

  increment_version =
      nb::getattr(torch.attr("autograd").attr("graph"), "increment_version").release();
  is_neg = nb::getattr(type, "is_neg").release();
  requires_grad = PyUnicode_InternFromString("requires_grad");
  tensor_type = type.inc_ref();
  table = offered;
}

}  // namespace

std::optional<nb::dlpack::dltensor> describe(nb::handle array) {
  if (table == nullptr) recognise(array.type());
  if (!array.type().is(tensor_type) || nb::getattr(array, requires_grad).is(Py_True) ||
      is_neg(array).is(Py_True)) {
    return std::nullopt;
  }
  nb::dlpack::dltensor tensor;
  if (table->describe(array.ptr(), &tensor) == 0) return tensor;
  PyErr_Clear();
  return std::nullopt;
}

void* current_stream(nb::dlpack::device device) {
  void* stream = nullptr;
  if (table->current_stream(device.device_type, device.device_id, &stream) != 0) {
    throw nb::python_error();
  }
  return stream;
}

void mark_written(nb::handle tensor) { increment_version(tensor); }

}  // namespace truevec::python::pytorch
