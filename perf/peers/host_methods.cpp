#include "perf/peers/host_methods.hpp"

#include "perf/harness/cuda.hpp"
#include "perf/peers/peers.hpp"

namespace truevec::perf {
namespace {

void wait_for_all_streams() { check(cudaDeviceSynchronize(), "waiting for the GPU"); }

/// Part `k` of `parts`.
Operands segment(Operands whole, std::size_t k, std::size_t parts) {
  const std::size_t first = whole.size * k / parts;
  const std::size_t skipped = first * size_of(whole.type);
  whole.size = whole.size * (k + 1) / parts - first;
  whole.x = static_cast<const char*>(whole.x) + skipped;
  whole.y = static_cast<const char*>(whole.y) + skipped;
  whole.out = static_cast<char*>(whole.out) + skipped;
  return whole;
}

Call add_on(cudaStream_t stream, Operands operands) {
  operands.stream = stream;
  return per_thread_call(operands);
}

/// One stream's share of the work.
struct Segment {
  Segment(const Operands& on_host, const Operands& on_device, void* own_stream)
      : host(on_host),
        device(on_device),
        bytes(host.size * size_of(host.type)),
        stream(as_stream(own_stream)),
        compute(add_on(stream, device)) {}

  void copy_up() const {
    queue_copy(const_cast<void*>(device.x), host.x, bytes, stream);
    queue_copy(const_cast<void*>(device.y), host.y, bytes, stream);
  }

  void copy_down() const { queue_copy(host.out, device.out, bytes, stream); }

  void spoil(const void* device_array) const {
    check(cudaMemsetAsync(const_cast<void*>(device_array), 0xff, bytes, stream), "clearing");
  }

  Operands host;
  Operands device;
  std::size_t bytes;
  cudaStream_t stream;
  Call compute;
};

}  // namespace

Operands HostMethods::device_copy(const Operands& host) {
  const Placement place{host.type, host.size};
  Operands device = host;
  device.stream = bench_.stream();
  device.x = bench_.device().output(0, place);
  device.y = bench_.device().output(1, place);
  device.out = bench_.device().output(2, place);
  return device;
}

void* HostMethods::stream(int k) {
  while (std::ssize(streams_) <= k) streams_.push_back(make_stream());
  return streams_[k].get();
}

Contender HostMethods::library(const Problem& problem, int streams) {
  const ContextOptions options{.pipeline_streams = streams};
  return problem.contender(contexts_.try_emplace(streams, backend_, options).first->second,
                           streams == 0 ? "truevec automatic" : "truevec");
}

Contender HostMethods::textbook(const Problem& problem, int stream_count) {
  const Operands& host = problem.operands();
  const Operands device = device_copy(host);
  std::vector<Segment> segments;
  for (int k = 0; k < stream_count; ++k) {
    const Operands part = segment(host, k, stream_count);
    if (part.size == 0) continue;
    segments.emplace_back(part, segment(device, k, stream_count), stream(k));
  }

  const auto run = [segments] {
    for (const Segment& part : segments) {
      part.copy_up();
      part.compute();
      part.copy_down();
    }
    wait_for_all_streams();
  };
  Contender contender = problem.contender("textbook", run, true);
  contender.poison = [segments, poison_host = contender.poison] {
    for (const Segment& part : segments) {
      for (const void* array : {part.device.x, part.device.y}) part.spoil(array);
      part.spoil(part.device.out);
    }
    poison_host();
    wait_for_all_streams();
  };
  return contender;
}

Contender HostMethods::direct(const Problem& problem) {
  cudaStream_t first = as_stream(stream(0));
  const auto run = [first, compute = add_on(first, problem.operands())] {
    compute();
    wait_for(first);
  };
  return problem.contender("direct kernel", run, true);
}

Contender HostMethods::bare_link(const Problem& problem) {
  const Operands device = device_copy(problem.operands());
  const Segment up(problem.operands(), device, stream(0));
  const Segment down(problem.operands(), device, stream(1));
  const auto run = [up, down] {
    up.copy_up();
    down.copy_down();
    wait_for_all_streams();
  };

  Contender contender = problem.contender("bare link", run, true);
  contender.poison = [up, poison_host = contender.poison] {
    up.copy_up();
    up.compute();
    up.spoil(up.device.x);
    up.spoil(up.device.y);
    poison_host();
    wait_for_all_streams();
  };
  // The finished result is the sum of what went up only if that arrived whole.
  contender.check = [device, &site = bench_.device(), check_host = contender.check] {
    return site.count_wrong(device) > 0 ? "the inputs did not arrive" : check_host();
  };
  return contender;
}

}  // namespace truevec::perf
