#include "python/src/operand.hpp"

#include <bit>
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string_view>
#include <utility>

#include "core/host/float_mode.hpp"
#include "python/src/imports.hpp"
#include "python/src/pytorch.hpp"

namespace truevec::python {
namespace {

nb::object library_of(nb::handle array) { return invoke(imports.library_of, array.type()); }

/// DLPack's DLManagedTensorVersioned. Its unversioned DLManagedTensor begins with the tensor.
struct VersionedTensor {
  std::uint32_t major;
  std::uint32_t minor;
  void* manager;
  void (*deleter)(VersionedTensor*);
  std::uint64_t flags;
  nb::dlpack::dltensor tensor;
};
constexpr std::uint64_t read_only_flag = 1;
constexpr std::uint64_t copied_flag = 2;

std::string dtype_name(nb::dlpack::dtype dtype) {
  constexpr const char* families[] = {"int",    "uint",    "float", "handle",
                                      "bfloat", "complex", "bool"};
  if (dtype.code >= std::size(families)) return "DLPack type " + std::to_string(dtype.code);
  std::string name = families[dtype.code];
  if (name != "bool") name += std::to_string(dtype.bits);
  if (dtype.lanes != 1) name.append("x").append(std::to_string(dtype.lanes));
  return name;
}

/// For the formats of NumPy's own types in the machine's byte order, which is the quick way.
std::optional<Type> native_type(const Py_buffer& buffer) {
  const std::string_view format = buffer.format;
  if (format.size() != 1) return std::nullopt;
  const auto among = [&](std::string_view letters) { return letters.find(format) != letters.npos; };
  const char kind = among("efd") ? 'f' : among("bhilq") ? 'i' : among("BHILQ") ? 'u' : '?';
  for (const detail::ElementFacts& row : detail::element_types) {
    if (row.npy_code.starts_with(kind) && std::cmp_equal(row.size, buffer.itemsize))
      return row.type;
  }
  return std::nullopt;
}

}  // namespace

Operand::Operand(const char* name, nb::handle array, Access access)
    : name_(name), access_(access), array_(nb::borrow(array)) {
  read(array, access);
  if (access != Access::write) return;
  if (!writable_) throw std::invalid_argument(std::string(name) + " is read-only");
  if (layout_.may_overlap(size_of(type_))) {
    throw std::invalid_argument(std::string(name) +
                                " may overlap itself, as a window or a stride of 0 does, which "
                                "would write many results to one place");
  }
}

void Operand::read(nb::handle array, Access access) {
  layout_.axes.clear();
  swapped_ = false;
  if (array.type().is(imports.ndarray)) {
    exported_ = nb::borrow(array);
    return read_numpy();
  }
  if (const auto tensor = pytorch::describe(array)) {
    exported_ = nb::borrow(array);
    read_tensor(*tensor);
    if (gpu_) stream_ = Stream{pytorch::current_stream(tensor->device)};
    return;
  }
  const nb::object library = library_of(array);
  {
    // NumPy may widen the elements of a sequence, and must not flush them.
    const detail::DefaultFloatMode mode;
    exported_ =
        invoke(library.attr(access == Access::write ? "export_output" : "export"), array, name_);
  }
  if (exported_.type().is(imports.ndarray)) return read_numpy();
  read_capsule();
  if (gpu_) find_stream(library);
}

void Operand::read_numpy() {
  Py_buffer buffer;
  // Types from outside NumPy, such as bfloat16, have no format.
  const bool formatted = PyObject_GetBuffer(exported_.ptr(), &buffer, PyBUF_RECORDS_RO) == 0;
  if (!formatted) {
    PyErr_Clear();
    if (PyObject_GetBuffer(exported_.ptr(), &buffer, PyBUF_STRIDES) != 0) throw nb::python_error();
  }
  // A NumPy array's memory lasts as long as the array, with or without the buffer.
  const std::unique_ptr<Py_buffer, void (*)(Py_buffer*)> held(&buffer, PyBuffer_Release);

  if (const auto type = formatted ? native_type(buffer) : std::nullopt) {
    type_ = *type;
  } else {
    const nb::object dtype = exported_.attr("dtype");
    type_ = type_named(nb::str(property(dtype, "name")).c_str(), name_);
    swapped_ = !nb::cast<bool>(dtype.attr("isnative"));
  }
  data_ = buffer.buf;
  writable_ = buffer.readonly == 0;
  for (int i = 0; i < buffer.ndim; ++i) {
    layout_.axes.push_back({buffer.shape[i], buffer.strides[i]});
  }
}

// The capsule is not consumed, so it releases the tensor when we drop it.
void Operand::read_capsule() {
  const nb::dlpack::dltensor* tensor = nullptr;
  if (PyCapsule_IsValid(exported_.ptr(), "dltensor_versioned") != 0) {
    const auto* managed =
        static_cast<VersionedTensor*>(PyCapsule_GetPointer(exported_.ptr(), "dltensor_versioned"));
    if (managed->major == 1) {
      tensor = &managed->tensor;
      writable_ = (managed->flags & (read_only_flag | copied_flag)) == 0;
    }
  } else if (PyCapsule_IsValid(exported_.ptr(), "dltensor") != 0) {
    tensor = static_cast<nb::dlpack::dltensor*>(PyCapsule_GetPointer(exported_.ptr(), "dltensor"));
  }
  if (tensor == nullptr) {
    throw nb::type_error((std::string(name_) + " gave no capsule of DLPack 0.x or 1.x").c_str());
  }
  read_tensor(*tensor);
}

void Operand::read_tensor(const nb::dlpack::dltensor& tensor) {
  const auto [device, number] = tensor.device;
  if (device == nb::device::cuda::value || device == nb::device::cuda_managed::value) {
    gpu_ = number;
  } else if (device != nb::device::cpu::value && device != nb::device::cuda_host::value) {
    throw std::invalid_argument(std::string(name_) + " is on a device of DLPack type " +
                                std::to_string(device) + "; truevec reaches CPU and CUDA memory");
  }
  type_ = type_named(dtype_name(tensor.dtype), name_);
  data_ = static_cast<std::byte*>(tensor.data) + tensor.byte_offset;

  // Unsigned, because CuPy divides negative strides that way, and only wrapping undoes it.
  const auto element = static_cast<std::size_t>(size_of(type_));
  std::size_t packed = 1;
  layout_.axes.resize(tensor.ndim);
  for (int i = tensor.ndim - 1; i >= 0; --i) {
    const std::size_t stride = tensor.strides != nullptr ? tensor.strides[i] : packed;
    layout_.axes[i] = {tensor.shape[i], static_cast<std::ptrdiff_t>(stride * element)};
    packed *= tensor.shape[i];
  }
}

void Operand::find_stream(nb::handle library) {
  const nb::object current = invoke(library.attr("current_stream"), *gpu_);
  stream_.emplace();
  if (current.is_none()) {
    needs_wait_ = true;
  } else {
    *stream_ = {reinterpret_cast<void*>(nb::cast<std::uintptr_t>(current[0])), current[1]};
  }
}

std::string Operand::device_text() const { return gpu_ ? "cuda:" + std::to_string(*gpu_) : "cpu"; }

void Operand::prefer_reals() {
  if (is_real(type_) || exported_.is(array_) || gpu_) return;
  const nb::object reals = invoke(imports.as_reals, array_, exported_, name_);
  if (reals.is_none()) return;
  array_ = reals;
  read(array_, access_);
}

std::optional<detail::RawView> Operand::view(const Order& order) const {
  const Memory memory = gpu_ ? Memory::device : Memory::host;
  const std::size_t size = layout_.size();
  if (size == 0) return detail::RawView{nullptr, 0, 1, memory};
  const std::ptrdiff_t element = size_of(type_);
  const auto step = layout_.step(order);
  if (swapped_ || !step || *step % element != 0 ||
      std::bit_cast<std::uintptr_t>(data_) % element != 0) {
    return std::nullopt;
  }
  return detail::RawView{data_, size, *step / element, memory};
}

void Operand::use_copy() {
  copy_ = invoke(library_of(array_).attr("contiguous_copy"), array_);
  read(copy_, Access::initialise);
}

void Operand::finish_writing() const {
  if (copy_.is_valid()) {
    invoke(library_of(array_).attr("assign"), array_, copy_);
  } else if (access_ == Access::write && !array_.type().is(imports.ndarray)) {
    if (exported_.is(array_)) return pytorch::mark_written(array_);
    invoke(library_of(array_).attr("mark_written"), array_);
  }
}

nb::object Operand::empty_like() const {
  return invoke(library_of(array_).attr("empty_like"), array_, exported_);
}

}  // namespace truevec::python
