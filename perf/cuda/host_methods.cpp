#include "perf/cuda/host_methods.hpp"

#include "perf/cuda/device_site.hpp"
#include "perf/cuda/peers.hpp"

namespace truevec::perf {
namespace {

cudaStream_t as_stream(const std::shared_ptr<void>& stream) {
  return static_cast<cudaStream_t>(stream.get());
}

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

/// One stream's share of the work.
struct Segment {
  Segment(const Operands& on_host, const Operands& on_device, cudaStream_t own_stream)
      : host(on_host),
        device(on_device),
        bytes(host.size * size_of(host.type)),
        stream(own_stream),
        compute(per_thread_call(device, stream)) {}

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
  const Layout layout{host.type, host.size};
  Operands device = host;
  device.on_device = true;
  device.x = bench_.device().output(0, layout);
  device.y = bench_.device().output(1, layout);
  device.out = bench_.device().output(2, layout);
  return device;
}

std::vector<std::shared_ptr<void>> HostMethods::streams(int count) {
  while (std::ssize(streams_) < count) streams_.push_back(make_stream());
  return {streams_.begin(), streams_.begin() + count};
}

Contender HostMethods::library(const Problem& problem, int streams) {
  const ContextOptions options{.pipeline_streams = streams};
  Contender contender =
      problem.contender(contexts_.try_emplace(streams, backend_, options).first->second);
  contender.name = streams == 0 ? "truevec automatic" : "truevec";
  return contender;
}

Contender HostMethods::textbook(const Problem& problem, int stream_count) {
  const Operands& host = problem.operands();
  const Operands device = device_copy(host);
  const auto own_streams = streams(stream_count);
  std::vector<Segment> segments;
  for (int k = 0; k < stream_count; ++k) {
    const Operands part = segment(host, k, stream_count);
    if (part.size == 0) continue;
    segments.emplace_back(part, segment(device, k, stream_count), as_stream(own_streams[k]));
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
  cudaStream_t stream = as_stream(streams(1)[0]);
  const auto run = [stream, compute = per_thread_call(problem.operands(), stream)] {
    compute();
    wait_for(stream);
  };
  return problem.contender("direct kernel", run, true);
}

Contender HostMethods::bare_link(const Problem& problem) {
  const Operands device = device_copy(problem.operands());
  const auto two_streams = streams(2);
  const Segment up(problem.operands(), device, as_stream(two_streams[0]));
  const Segment down(problem.operands(), device, as_stream(two_streams[1]));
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
