#pragma once

#include <algorithm>

#include "tests/cuda/runtime.hpp"
#include "tests/support/fixture.hpp"
#include "truevec/devices.hpp"

namespace test {

inline cudaStream_t stream_of(const tv::Context& context) {
  return static_cast<cudaStream_t>(context.stream());
}

inline std::size_t free_device_memory() {
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total));
  return free;
}

inline std::vector<std::string> cuda_backend_names() {
  std::vector<std::string> names = backend_names();
  const std::vector<tv::Device> devices = tv::devices();
  const auto kokkos = std::ranges::find(devices, "kokkos", &tv::Device::backend);
  const bool kokkos_on_cuda = kokkos != devices.end() && kokkos->gpu;
  std::erase_if(names, [&](const std::string& name) {
    return name == "cpu" || (name == "kokkos" && !kokkos_on_cuda);
  });
  return names;
}

/// What `work` queues on `stream`. The global mode makes any wait or allocation fail the capture.
inline Owned<cudaGraph_t, cudaGraphDestroy> record(cudaStream_t stream,
                                                   const std::function<void()>& work) {
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  EXPECT_NO_THROW(work());
  cudaGraph_t graph = nullptr;
  check(cudaStreamEndCapture(stream, &graph));
  return Owned<cudaGraph_t, cudaGraphDestroy>(graph);
}

/// The same, ready to launch.
inline Owned<cudaGraphExec_t, cudaGraphExecDestroy> capture(cudaStream_t stream,
                                                            const std::function<void()>& work) {
  cudaGraphExec_t executable = nullptr;
  check(cudaGraphInstantiate(&executable, record(stream, work).get()));
  return Owned<cudaGraphExec_t, cudaGraphExecDestroy>(executable);
}

/// Every reduction of one problem, each queued into device memory of its own.
class QueuedReductions {
 public:
  QueuedReductions(tv::Context& context, const Data& data)
      : context_(&context), problem_(context, data, Truth(data)) {
    for (const Op op : reductions_of(data.type)) {
      results_.push_back(Guarded::blank(context, problem_.truth[op].type, 1));
    }
  }

  /// Puts other data of the same type and size in the same place.
  void replace(const Data& data) {
    map(*context_, Op::copy, Guarded(*context_, data.type, data.x), {}, problem_.x);
    map(*context_, Op::copy, Guarded(*context_, data.type, data.y), {}, problem_.y);
    problem_.truth = Truth(data);
  }

  /// First overwrites each result, so that one left from before cannot pass.
  void queue() {
    for (std::size_t i = 0; i < results_.size(); ++i) {
      map(*context_, Op::fill, {}, {}, results_[i], {.alpha = 0x7777});
      reduce_into(*context_, op(i), problem_.x, problem_.y, results_[i]);
    }
  }

  [[nodiscard]] AssertionResult right() const {
    const auto too_large = [&](Op each) { return problem_.truth[each].too_large.has_value(); };
    if (std::ranges::any_of(reductions_of(type()), too_large)) {
      AssertionResult told = fails_with(tv::ErrorCode::overflow, [&] { context_->synchronize(); });
      if (!told) return told;
    }
    for (std::size_t i = 0; i < results_.size(); ++i) {
      if (too_large(op(i))) continue;
      AssertionResult result = same_result(*context_, results_[i].read()[0], problem_.truth[op(i)]);
      if (!result) return result << ", as the " << name(op(i)) << " of " << name(type());
    }
    return testing::AssertionSuccess();
  }

 private:
  [[nodiscard]] Type type() const { return problem_.x.view().type; }
  [[nodiscard]] Op op(std::size_t index) const { return reductions_of(type())[index]; }

  tv::Context* context_;
  Problem problem_;
  std::vector<Guarded> results_;
};

}  // namespace test

#define TRUEVEC_TEST_ON_CUDA_BACKENDS(Suite) TRUEVEC_TEST_ON(Suite, test::cuda_backend_names())
