#include "python/src/operand.hpp"

#include <bit>
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string_view>

#include "python/src/pytorch.hpp"

namespace truevec::python {
namespace {

// Held until the process ends.
nb::handle numpy_array;
nb::handle library_of_type;

nb::object library_of(nb::handle array) { return library_of_type(array.type()); }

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
  if (format == "d") return Type::f64;
  if (format == "f") return Type::f32;
  if (format == "e") return Type::f16;
  if (format == "i" || format == "l" || format == "q") {
    return buffer.itemsize == 4 ? Type::i32 : Type::i64;
  }
  return std::nullopt;
}

}  // namespace

void import_libraries() {
  numpy_array = nb::getattr(nb::module_::import_("numpy"), "ndarray").release();
  library_of_type = nb::getattr(nb::module_::import_("truevec._libraries"), "library_of").release();
}

Operand::Operand(const char* name, nb::handle array, Access access)
    : name_(name), array_(nb::borrow(array)) {
  read(array, access);
  if (access != Access::write) return;
  if (!writable_) throw std::invalid_argument(std::string(name) + " is read-only");
  if (layout_.repeats()) {
    throw std::invalid_argument(std::string(name) +
                                " has a stride of 0, which would write many results to one place");
  }
}

void Operand::read(nb::handle array, Access access) {
  layout_.axes.clear();
  swapped_ = false;
  if (array.type().is(numpy_array)) {
    exported_ = nb::borrow(array);
    return read_numpy();
  }
  if (const auto tensor = pytorch::describe(array)) {
    exported_ = nb::borrow(array);
    read_tensor(*tensor);
    if (gpu_) stream_ = Stream{pytorch::current_stream(tensor->device)};
    if (access == Access::write) pytorch::mark_written(array);
    return;
  }
  const nb::object library = library_of(array);
  exported_ = library.attr(access == Access::write ? "export_output" : "export")(array, name_);
  if (exported_.type().is(numpy_array)) return read_numpy();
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
    type_ = type_named(nb::str(dtype.attr("name")).c_str(), name_);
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
  const nb::object current = library.attr("current_stream")(*gpu_);
  stream_.emplace();
  if (current.is_none()) {
    needs_wait_ = true;
  } else {
    *stream_ = {reinterpret_cast<void*>(nb::cast<std::uintptr_t>(current[0])), current[1]};
  }
}

std::string Operand::device_text() const { return gpu_ ? "cuda:" + std::to_string(*gpu_) : "cpu"; }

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
  copy_ = library_of(array_).attr("contiguous_copy")(array_);
  read(copy_, Access::initialise);
}

void Operand::write_back() const {
  if (copy_.is_valid()) library_of(array_).attr("assign")(array_, copy_);
}

nb::object Operand::empty_like() const {
  return library_of(array_).attr("empty_like")(array_, exported_);
}

}  // namespace truevec::python
