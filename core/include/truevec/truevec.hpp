#pragma once

// The whole library, apart from the optional <truevec/cuda.cuh>, <truevec/kokkos.hpp> and
// <truevec/mpi.hpp>.

#include "truevec/accumulator.hpp"
#include "truevec/buffer.hpp"
#include "truevec/complex.hpp"
#include "truevec/context.hpp"
#include "truevec/devices.hpp"
#include "truevec/element.hpp"
#include "truevec/elementwise.hpp"
#include "truevec/error.hpp"
#include "truevec/float16.hpp"
#include "truevec/grouping.hpp"
#include "truevec/layers.hpp"
#include "truevec/nd_view.hpp"
#include "truevec/partial.hpp"
#include "truevec/products.hpp"
#include "truevec/random.hpp"
#include "truevec/reductions.hpp"
#include "truevec/running_sums.hpp"
#include "truevec/statistics.hpp"
#include "truevec/transform_sum.hpp"
#include "truevec/version.hpp"
#include "truevec/view.hpp"
