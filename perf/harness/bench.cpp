#include "perf/harness/bench.hpp"

#include <cstdio>
#include <stdexcept>

namespace truevec::perf {

Bench::Bench(int repeats)
    : repeats_(repeats),
      devices_(truevec::devices()),
      pageable_(make_host_site(allocate_pageable)) {}

const Device* Bench::find(const std::string& backend) const {
  for (const Device& device : devices_) {
    if (device.backend == backend) return &device;
  }
  return nullptr;
}

std::vector<std::string> Bench::choose_backends(const std::vector<std::string>& wanted) const {
  for (const std::string& backend : wanted) require(backend);
  if (!wanted.empty()) return wanted;
  std::vector<std::string> names;
  for (const Device& device : devices_) {
    if (device.usable && find(device.backend) == &device) names.push_back(device.backend);
  }
  return names;
}

std::string Bench::objection(const std::string& backend) const {
  const Device* device = find(backend);
  if (device == nullptr) return "this build has no backend '" + backend + "'";
  return device->usable ? "" : "the " + backend + " backend cannot run: " + device->reason;
}

void Bench::require(const std::string& backend) const {
  if (const std::string why = objection(backend); !why.empty()) throw std::runtime_error(why);
}

const GpuProperties* Bench::gpu(const std::string& backend) const {
  const Device* device = find(backend);
  return device != nullptr && device->usable && device->gpu ? &*device->gpu : nullptr;
}

Context& Bench::context(const std::string& backend) {
  if (const auto found = contexts_.find(backend); found != contexts_.end()) return found->second;
  require(backend);
  ContextOptions options;
  if (gpu(backend) != nullptr) options.stream = stream();
  return contexts_.try_emplace(backend, backend, options).first->second;
}

Site& Bench::site(const std::string& backend) {
  return context(backend).memory() == Memory::device ? device() : pageable();
}

void Bench::open_gpu() {
  if constexpr (built_with_cuda) {
    if (device_) return;
    stream_ = make_stream();
    pinned_ = make_host_site(allocate_pinned);
    device_ = make_device_site(stream_.get());
  } else {
    throw std::runtime_error("truevec-perf was built without CUDA");
  }
}

Site& Bench::pinned() {
  open_gpu();
  return *pinned_;
}

Site& Bench::device() {
  open_gpu();
  return *device_;
}

void* Bench::stream() {
  open_gpu();
  return stream_.get();
}

Problem Bench::pose(const Case& work, Site& site, int number) {
  if (const std::string why = work.objection(); !why.empty()) throw std::invalid_argument(why);
  const std::string key = Case{work.op, work.type, work.size, 1, {}, work.data}.title();
  if (!references_.contains(key))
    references_[key] = make_reference(work, context("cpu"), pageable());
  return {work, references_[key], site, 3 * number};
}

void Bench::enter(const Problem& problem, const std::vector<Peer>& peers,
                  std::vector<Contender>& contenders) {
  for (const Peer& peer : peers) {
    if (peer.call == nullptr) {
      contenders.push_back(problem.contender(context(peer.name)));
    } else if (const Call run = peer.call(problem.operands())) {
      contenders.push_back(problem.contender(peer.name, run, false));
    }
  }
}

std::vector<Timing> Bench::race(const std::string& what, const Clock& clock,
                                const std::vector<Contender>& contenders) {
  std::vector<Timing> timings = perf::race(clock, contenders, repeats_);
  for (const Timing& timing : timings) {
    if (!timing.wrong.empty()) record_wrong(what + ", " + timing.name, timing.wrong);
  }
  return timings;
}

std::vector<Timing> Bench::race(const std::string& what, Site& site,
                                const std::vector<Contender>& contenders) {
  const Clock clock = [&](const Call& call) { return site.seconds(call); };
  return race(what, clock, contenders);
}

Timing Bench::time(const std::string& what, Site& site, const Contender& contender) {
  return race(what, site, {contender})[0];
}

std::string Bench::attempt(const std::string& what, const Call& step) {
  try {
    step();
    return {};
  } catch (const std::exception& error) {
    const bool no_memory = dynamic_cast<const std::bad_alloc*>(&error) != nullptr;
    std::string cause = no_memory ? "out of host memory" : error.what();
    failures_.push_back("ERROR in " + what + ": " + cause);
    std::fprintf(stderr, "truevec-perf: %s\n", failures_.back().c_str());
    return cause;
  }
}

void Bench::record_wrong(const std::string& what, const std::string& how) {
  any_wrong_ = true;
  failures_.push_back("WRONG result of " + what + ": " + how);
  std::fprintf(stderr, "truevec-perf: %s\n", failures_.back().c_str());
}

int Bench::exit_status() const { return any_wrong_ ? 1 : failures_.empty() ? 0 : 2; }

}  // namespace truevec::perf
