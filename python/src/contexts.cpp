#include "python/src/contexts.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

namespace truevec::python {
namespace {

constexpr std::ptrdiff_t most_disposable = 32;

/// `cudaStreamPerThread`: one handle, but a different stream in each thread.
void* const per_thread_stream = reinterpret_cast<void*>(2);

}  // namespace

std::list<Lease::Entry>& Lease::idle() {
  // Never destroyed: at exit, Python and the libraries that own the streams have already gone.
  static auto* const entries = new std::list<Entry>;
  return *entries;
}

void Lease::make_room() {
  // Destroying a context waits on its stream, so that must be known to be alive. The others stay:
  // PyTorch has a fixed number of streams.
  const auto disposable = [](const Entry& entry) { return !entry.stream_owner.is_none(); };
  if (std::ranges::count_if(idle(), disposable) < most_disposable) return;
  const auto oldest = std::prev(std::find_if(idle().rbegin(), idle().rend(), disposable).base());
  Entry evicted = std::move(*oldest);
  idle().erase(oldest);
  const WithoutGil released;
  evicted.context.reset();
}

Lease::Lease(const std::string& backend, const std::optional<Stream>& stream) {
  Key key{backend, std::nullopt, {}};
  if (stream) key.stream = stream->handle;
  if (key.stream == per_thread_stream) key.thread = std::this_thread::get_id();

  if (const auto found = std::ranges::find(idle(), key, &Entry::key); found != idle().end()) {
    held_.splice(held_.begin(), idle(), found);
    return;
  }
  make_room();
  Entry& entry = held_.emplace_back(Entry{key, stream ? stream->owner : nb::none(), std::nullopt});
  const WithoutGil released;
  entry.context.emplace(backend, ContextOptions{.stream = key.stream});
}

Lease::~Lease() { idle().splice(idle().begin(), held_); }

}  // namespace truevec::python
