#pragma once

// One array argument, read through the buffer protocol or DLPack. What differs between array
// libraries is in truevec/_libraries.py.

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "python/src/contexts.hpp"
#include "python/src/elements.hpp"
#include "truevec/detail/calls.hpp"

namespace truevec::python {

using Extents = std::span<const std::int64_t>;

enum class Access {
  read,
  write,
  /// To an array made for this call, which may be written whatever its library says.
  initialise,
};

/// Keeps the memory alive while it exists. Every member needs the GIL.
class Operand {
 public:
  /// Raises if the array cannot be used so. `name` is the argument's. An array whose elements the
  /// library cannot address, or an input of narrow integers, is copied.
  Operand(const char* name, nb::handle array, Access access);

  [[nodiscard]] const char* name() const { return name_; }
  /// The argument as it was given.
  [[nodiscard]] const nb::object& array() const { return array_; }
  [[nodiscard]] Type type() const { return type_; }
  /// "float32", or "bool (read as int32)".
  [[nodiscard]] std::string type_text() const;
  [[nodiscard]] Extents shape() const { return Extents(axes_).first(axes_.size() / 2); }
  /// Valid until `use_copy`.
  [[nodiscard]] detail::RawArray raw() const {
    return {data_, shape(), Extents(axes_).last(axes_.size() / 2),
            gpu_ ? Memory::device : Memory::host};
  }

  /// The CUDA device's number; none for host memory.
  [[nodiscard]] std::optional<int> gpu() const { return gpu_; }
  /// "cpu" or "cuda:0".
  [[nodiscard]] std::string device_text() const;
  /// On a GPU, the stream on which the elements are ready.
  [[nodiscard]] const std::optional<Stream>& stream() const { return stream_; }
  /// Whether its library will go on to use it on some stream that we cannot know.
  [[nodiscard]] bool needs_wait() const { return needs_wait_; }
  /// Whether a CUDA graph is recording the work on its stream.
  [[nodiscard]] bool is_captured() const;

  /// Has its library give back the GPU's memory that it holds idle.
  void release_cache() const;
  /// Raises what its library raises when that memory runs out.
  [[noreturn]] void raise_shortage(const char* message) const;

  [[nodiscard]] bool may_have_labels() const { return !exported_.is(array_) && !gpu_; }
  /// "float32", or "bool": the dtype that the argument has.
  [[nodiscard]] std::string dtype() const { return narrow_.empty() ? name_of(type_) : narrow_; }
  /// From here on, stands for the same values in another type. Raises if it cannot hold one.
  void convert(Type type);
  /// If it holds integers, converts them to `float64`.
  void prefer_reals();
  /// Whether the argument is a Python `int`, `float` or `bool`, which has no dtype and no device.
  [[nodiscard]] bool is_number() const;
  /// From here on, such a number stands for an array of the library and on the device of `other`.
  void move_beside(const Operand& other);

  /// From here on, stands for a copy of the array that is contiguous in C order.
  void use_copy();
  /// Assigns that copy, if there is one, to the array, and tells its library that it has changed.
  void finish_writing() const;

  /// A new array of the same library, on the same device, in C order.
  [[nodiscard]] nb::object empty(Extents extents, Type type) const;
  /// The same with this array's type, and with its order of axes if it has that shape.
  [[nodiscard]] nb::object empty_like(Extents extents) const;

 private:
  void read(nb::handle array, Access access);
  void read_numpy();
  void read_capsule();
  void read_tensor(const nb::dlpack::dltensor& tensor);
  void read_type(const std::string& dtype);
  void find_stream(nb::handle library);
  [[nodiscard]] bool may_overlap() const;
  void count_in_elements();

  const char* name_;
  Access access_;
  nb::object array_;
  nb::object copy_;
  /// A NumPy array, a plain tensor or a DLPack capsule.
  nb::object exported_;

  void* data_ = nullptr;
  Type type_{};
  /// The dtype that it was widened from, if any.
  std::string narrow_;
  /// The extents and then the strides, which count bytes until `count_in_elements`.
  std::vector<std::int64_t> axes_;
  bool needs_copy_ = false;
  bool writable_ = true;
  std::optional<int> gpu_;
  std::optional<Stream> stream_;
  bool needs_wait_ = false;
};

}  // namespace truevec::python
