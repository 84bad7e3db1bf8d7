#pragma once

#include <nanobind/nanobind.h>

#include "truevec/detail/ranks.hpp"

namespace truevec::python {

/// From the `Ranks` of truevec/mpi.py, which must outlive it. Use it without the GIL.
detail::Ranks ranks_of(nanobind::handle ranks);

}  // namespace truevec::python
