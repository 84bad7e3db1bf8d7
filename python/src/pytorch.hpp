#pragma once

// Plain PyTorch tensors, read through DLPack's C exchange table. Going through Python costs a
// microsecond for each argument, which shows beside all but the longest kernels.

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <optional>

namespace truevec::python::pytorch {

namespace nb = nanobind;

/// Valid until Python code next runs. Empty for anything but a dense `torch.Tensor` whose memory
/// holds its values, and for versions of PyTorch without the table.
std::optional<nb::dlpack::dltensor> describe(nb::handle array);

// These need an array that `describe` has accepted.

void* current_stream(nb::dlpack::device device);
/// Lets autograd notice if a tensor that it saved is overwritten.
void mark_written(nb::handle tensor);

}  // namespace truevec::python::pytorch
