#pragma once

// Plain PyTorch tensors, read through DLPack's C exchange table. Going through Python costs a
// microsecond for each argument, which shows beside all but the longest kernels.

#include <nanobind/ndarray.h>

#include <optional>

#include "python/src/interpreter.hpp"

namespace truevec::python::pytorch {

/// Valid until Python code next runs. Empty for anything but a `torch.Tensor` that is plain beyond
/// doubt, and for versions of PyTorch without the table. truevec/_tensors.py judges the rest.
std::optional<nb::dlpack::dltensor> describe(nb::handle array);

// These need an array that `describe` has accepted.

void* current_stream(nb::dlpack::device device);
/// Lets autograd notice if a tensor that it saved is overwritten.
void mark_written(nb::handle tensor);

}  // namespace truevec::python::pytorch
