#include "python/src/operand.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstdlib>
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

/// The types that inputs are widened from, and to.
constexpr std::pair<std::string_view, Type> narrow_types[] = {
    {"bool", Type::i32},  {"int8", Type::i32},   {"int16", Type::i32},
    {"uint8", Type::i32}, {"uint16", Type::i32}, {"uint32", Type::i64}};

}  // namespace

Operand::Operand(const char* name, nb::handle array, Access access)
    : name_(name), access_(access), array_(nb::borrow(array)) {
  read(array, access);
  if (access == Access::write && !writable_) {
    throw std::invalid_argument(std::string(name) + " is read-only");
  }
  // Core would not see this in an array that is computed in a copy.
  if (access == Access::write && may_overlap()) {
    throw std::invalid_argument(std::string(name) +
                                " may overlap itself, as a window or a stride of 0 does, which "
                                "would write many results to one place");
  }
  count_in_elements();
  if (needs_copy_) use_copy();
}

/// False if each axis steps over all that the faster ones reach, as in any slice or transpose.
bool Operand::may_overlap() const {
  const Extents extents = shape();
  const Extents strides = raw().strides;
  if (std::ranges::count(extents, 0) > 0) return false;
  for (std::size_t axis = 0; axis < extents.size(); ++axis) {
    const std::int64_t step = std::abs(strides[axis]);
    auto reach = static_cast<std::int64_t>(size_of(type_));
    for (std::size_t other = 0; other < extents.size(); ++other) {
      const std::int64_t other_step = std::abs(strides[other]);
      if (other != axis && other_step <= step) reach += (extents[other] - 1) * other_step;
    }
    if (extents[axis] > 1 && step < reach) return true;
  }
  return false;
}

void Operand::count_in_elements() {
  const std::size_t rank = shape().size();
  const bool empty = std::ranges::count(shape(), 0) > 0;
  auto places = empty ? 0 : std::bit_cast<std::uintptr_t>(data_);
  for (std::size_t axis = 0; axis < rank; ++axis) {
    std::int64_t& stride = axes_[rank + axis];
    if (empty || axes_[axis] == 1) stride = 0;
    places |= stride;
    stride >>= std::countr_zero(size_of(type_));
  }
  needs_copy_ = needs_copy_ || (places & (size_of(type_) - 1)) != 0;
}

void Operand::read_type(const std::string& dtype) {
  for (const auto& [narrow, wide] : narrow_types) {
    if (access_ != Access::read || dtype != narrow) continue;
    narrow_ = dtype;
    needs_copy_ = true;
    type_ = wide;
    return;
  }
  type_ = type_named(dtype, name_);
}

void Operand::read(nb::handle array, Access access) {
  needs_copy_ = false;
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
    read_type(nb::str(property(dtype, "name")).c_str());
    needs_copy_ = needs_copy_ || !nb::cast<bool>(dtype.attr("isnative"));
  }
  data_ = buffer.buf;
  writable_ = buffer.readonly == 0;
  axes_.resize(std::size_t{2} * buffer.ndim);
  std::copy_n(buffer.strides, buffer.ndim, std::copy_n(buffer.shape, buffer.ndim, axes_.begin()));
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
  read_type(dtype_name(tensor.dtype));
  data_ = static_cast<std::byte*>(tensor.data) + tensor.byte_offset;

  // Unsigned, because CuPy divides negative strides that way, and only wrapping undoes it.
  const auto element = static_cast<std::size_t>(size_of(type_));
  std::size_t packed = 1;
  axes_.resize(std::size_t{2} * tensor.ndim);
  for (int i = tensor.ndim - 1; i >= 0; --i) {
    const std::size_t stride = tensor.strides != nullptr ? tensor.strides[i] : packed;
    axes_[i] = tensor.shape[i];
    axes_[tensor.ndim + i] = static_cast<std::int64_t>(stride * element);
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

std::string Operand::type_text() const {
  return narrow_.empty() ? name_of(type_) : narrow_ + " (read as " + name_of(type_) + ")";
}

bool Operand::is_captured() const {
  return gpu_ && invoke(library_of(array_).attr("is_capturing"), *gpu_).is(Py_True);
}

void Operand::release_cache() const {
  if (!is_captured()) invoke(library_of(array_).attr("release_cache"), gpu_.value());
}

void Operand::raise_shortage(const char* message) const {
  const nb::object error = invoke(library_of(array_).attr("out_of_memory"), message);
  PyErr_SetObject(error.type().ptr(), error.ptr());
  throw nb::python_error();
}

void Operand::convert(Type type) {
  if (type == type_) return;
  if (dtype() == "int64" && is_real(type))
    invoke(library_of(array_).attr("check_fits_float64"), array_, name_);
  narrow_ = dtype();
  type_ = type;
  // Widening must not flush a subnormal.
  const detail::DefaultFloatMode mode;
  use_copy();
}

void Operand::prefer_reals() {
  if (!is_real(type_)) convert(Type::f64);
}

bool Operand::is_number() const {
  PyObject* object = array_.ptr();
  return PyFloat_CheckExact(object) || PyLong_CheckExact(object) || PyBool_Check(object);
}

void Operand::move_beside(const Operand& other) {
  {
    const detail::DefaultFloatMode mode;
    array_ =
        invoke(library_of(other.array_).attr("scalar"), other.array_, array_, to_name(other.type_));
  }
  narrow_.clear();
  read(array_, access_);
  count_in_elements();
}

void Operand::use_copy() {
  copy_ = invoke(library_of(array_).attr("contiguous_copy"), array_, to_name(type_));
  read(copy_, Access::initialise);
  count_in_elements();
}

void Operand::finish_writing() const {
  if (access_ == Access::read) return;
  if (copy_.is_valid()) {
    invoke(library_of(array_).attr("assign"), array_, copy_);
  } else if (access_ == Access::write && !array_.type().is(imports.ndarray)) {
    if (exported_.is(array_)) return pytorch::mark_written(array_);
    invoke(library_of(array_).attr("mark_written"), array_);
  }
}

nb::object Operand::empty(Extents extents, Type type) const {
  const nb::object lengths = nb::steal(PyTuple_New(std::ssize(extents)));
  if (!lengths.is_valid()) throw nb::python_error();
  for (std::size_t axis = 0; axis < extents.size(); ++axis) {
    PyTuple_SET_ITEM(lengths.ptr(), axis, nb::int_(extents[axis]).release().ptr());
  }
  return invoke(library_of(array_).attr("empty"), array_, lengths, to_name(type));
}

nb::object Operand::empty_like(Extents extents) const {
  if (!narrow_.empty() || !std::ranges::equal(extents, shape())) return empty(extents, type_);
  return invoke(library_of(array_).attr("empty_like"), array_, exported_);
}

}  // namespace truevec::python
