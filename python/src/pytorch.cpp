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
nb::handle parameter_type;
nb::handle is_excluded;
nb::handle autograd_key;
nb::handle requires_grad;
nb::handle is_neg;
nb::handle increment_version;
nb::handle has_torch_function;
nb::handle is_tracing;
nb::handle forward_ad;
nb::handle current_level;
nb::handle untyped_storage;
nb::handle storage_address;
nb::handle storage_size;

void recognise(nb::handle given) {
  const std::string_view name = reinterpret_cast<PyTypeObject*>(given.ptr())->tp_name;
  if (name != "Tensor" && name != "Parameter") return;
  const nb::object torch = nb::borrow(PyDict_GetItemString(PyImport_GetModuleDict(), "torch"));
  if (!torch.is_valid()) return;
  const nb::object type = nb::getattr(torch, "Tensor", nb::none());
  const nb::object capsule = nb::getattr(type, "__dlpack_c_exchange_api__", nb::none());
  if (PyCapsule_IsValid(capsule.ptr(), "dlpack_exchange_api") == 0) return;
  const auto* offered =
      static_cast<ExchangeTable*>(PyCapsule_GetPointer(capsule.ptr(), "dlpack_exchange_api"));
  if (offered->major != 1 || offered->describe == nullptr) return;

  increment_version =
      nb::getattr(torch.attr("autograd").attr("graph"), "increment_version").release();
  is_neg = nb::getattr(type, "is_neg").release();
  requires_grad = PyUnicode_InternFromString("requires_grad");
  has_torch_function = nb::getattr(torch.attr("overrides"), "has_torch_function_unary").release();
  is_tracing = nb::getattr(torch.attr("_C"), "_is_tracing").release();
  forward_ad = nb::getattr(torch.attr("autograd"), "forward_ad").release();
  current_level = PyUnicode_InternFromString("_current_level");
  untyped_storage = nb::getattr(type, "untyped_storage").release();
  storage_address = nb::getattr(torch.attr("UntypedStorage"), "data_ptr").release();
  storage_size = nb::getattr(torch.attr("UntypedStorage"), "nbytes").release();
  is_excluded = nb::getattr(torch.attr("_C"), "_dispatch_tls_is_dispatch_key_excluded").release();
  autograd_key =
      nb::getattr(torch.attr("_C").attr("DispatchKey"), "AutogradFunctionality").release();
  parameter_type = nb::getattr(torch.attr("nn"), "Parameter").release();
  tensor_type = type.inc_ref();
  table = offered;
}

/// Whether PyTorch may be recording or differentiating what is done with the tensor. Inside a
/// kernel of its dispatcher, autograd has already done its part.
bool is_watched(nb::handle tensor) {
  if (invoke(has_torch_function, tensor).is(Py_True) || invoke(is_tracing).is(Py_True)) return true;
  return (nb::getattr(tensor, requires_grad).is(Py_True) ||
          nb::cast<int>(nb::getattr(forward_ad, current_level)) >= 0) &&
         !invoke(is_excluded, autograd_key).is(Py_True);
}

/// The address after the last element. PyTorch has no negative strides.
std::uintptr_t end_of(const nb::dlpack::dltensor& tensor) {
  std::int64_t last = 0;
  for (int i = 0; i < tensor.ndim; ++i) last += (tensor.shape[i] - 1) * tensor.strides[i];
  return reinterpret_cast<std::uintptr_t>(tensor.data) + tensor.byte_offset +
         (last + 1) * (tensor.dtype.bits / 8);
}

std::optional<nb::dlpack::dltensor> describe_stored(nb::handle array) {
  const nb::object storage = invoke(untyped_storage, array);
  const auto address = nb::cast<std::uintptr_t>(invoke(storage_address, storage));
  const auto size = nb::cast<std::size_t>(invoke(storage_size, storage));
  if (address == 0) return std::nullopt;
  nb::dlpack::dltensor tensor;
  if (table->describe(array.ptr(), &tensor) != 0) throw nb::python_error();
  if (end_of(tensor) > address + size) return std::nullopt;
  return tensor;
}

}  // namespace

std::optional<nb::dlpack::dltensor> describe(nb::handle array) {
  if (table == nullptr) recognise(array.type());
  const bool is_plain = array.type().is(tensor_type) || array.type().is(parameter_type);
  if (!is_plain || is_watched(array) || invoke(is_neg, array).is(Py_True)) {
    return std::nullopt;
  }
  try {
    return describe_stored(array);
  } catch (const nb::python_error&) {
    return std::nullopt;
  }
}

void* current_stream(nb::dlpack::device device) {
  void* stream = nullptr;
  if (table->current_stream(device.device_type, device.device_id, &stream) != 0) {
    throw nb::python_error();
  }
  return stream;
}

void mark_written(nb::handle tensor) { invoke(increment_version, tensor); }

}  // namespace truevec::python::pytorch
