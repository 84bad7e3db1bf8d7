#include <dlfcn.h>

#include <cstdio>

#include "perf/harness/cuda.hpp"
#include "perf/peers/peers.hpp"

namespace truevec::perf {
namespace {

using Index = std::int64_t;

/// Loaded on first use: it is half a gigabyte that most runs do not need. Null, after saying why,
/// if this toolkit came without it.
void* cublas_library() {
  static void* const library = [] {
    const std::string file = "libcublas.so." + std::to_string(CUDART_VERSION / 1000);
    void* opened = dlopen(file.c_str(), RTLD_LAZY);
    if (opened == nullptr)
      std::fprintf(stderr, "truevec-perf: leaving cuBLAS out: %s\n", dlerror());
    return opened;
  }();
  return library;
}

/// The cuBLAS function `name`, made to throw when it fails.
template <class... Arguments>
auto cublas_function(const std::string& name) {
  void* symbol = dlsym(cublas_library(), name.c_str());
  if (symbol == nullptr) throw std::runtime_error("cuBLAS has no " + name);
  return [name, symbol](Arguments... arguments) {
    const int status = reinterpret_cast<int (*)(Arguments...)>(symbol)(arguments...);
    if (status != 0)
      throw std::runtime_error(name + " failed with status " + std::to_string(status));
  };
}

std::shared_ptr<void> make_handle(void* stream) {
  const auto destroy = [function = cublas_function<void*>("cublasDestroy_v2")](void* dying) {
    try {
      function(dying);
    } catch (const std::runtime_error&) {  // The GPU has failed, and that was reported.
    }
  };
  void* created = nullptr;
  cublas_function<void**>("cublasCreate_v2")(&created);
  std::shared_ptr<void> handle(created, destroy);
  cublas_function<void*, void*>("cublasSetStream_v2")(created, stream);
  return handle;
}

template <class T>
Call typed_call(const Operands& a, const std::string& prefix) {
  // BLAS takes the lowest address, whichever way the stride runs.
  const Index n = static_cast<Index>(a.size);
  const Index lowest = a.stride < 0 ? (n - 1) * a.stride : 0;
  const T* x = static_cast<const T*>(a.x) + lowest;
  const T* y = static_cast<const T*>(a.y) + lowest;
  T* out = static_cast<T*>(a.out);
  const Index stride = a.stride;
  const std::shared_ptr<void> handle = make_handle(a.stream);

  // A scalar on the host saves axpy a load; a result on the device saves a reduction the wait.
  const auto set_scalars_on_device = cublas_function<void*, int>("cublasSetPointerMode_v2");
  if (a.op == axpy) {
    const auto update =
        cublas_function<void*, Index, const T*, const T*, Index, T*, Index>(prefix + "axpy_v2_64");
    return [=, factor = T{alpha}] {
      set_scalars_on_device(handle.get(), 0);
      update(handle.get(), n, &factor, x, stride, out + lowest, stride);
    };
  }
  if (a.op == Op::dot) {
    const auto dot =
        cublas_function<void*, Index, const T*, Index, const T*, Index, T*>(prefix + "dot_v2_64");
    return [=] {
      set_scalars_on_device(handle.get(), 1);
      dot(handle.get(), n, x, stride, y, stride, out);
    };
  }
  const auto nrm2 = cublas_function<void*, Index, const T*, Index, T*>(prefix + "nrm2_v2_64");
  return [=] {
    set_scalars_on_device(handle.get(), 1);
    nrm2(handle.get(), n, x, std::abs(stride), out);
  };
}

}  // namespace

Call cublas_call(const Operands& a) {
  if (!a.on_device() || (a.op != axpy && a.op != Op::dot && a.op != Op::norm)) return {};
  if (!is_float_or_double(a.type) || cublas_library() == nullptr) return {};
  return a.type == Type::f32 ? typed_call<float>(a, "cublasS") : typed_call<double>(a, "cublasD");
}

}  // namespace truevec::perf
