#pragma once

// Contexts cost an allocation to make, so calls borrow them from a pool. The GIL guards it, which
// leaves no lock to be held across a fork.

#include <list>
#include <optional>
#include <string>
#include <thread>

#include "core/host/interruption.hpp"
#include "python/src/interpreter.hpp"
#include "truevec/context.hpp"
#include "truevec/error.hpp"

namespace truevec::python {

/// A `cudaStream_t` of another library.
struct Stream {
  void* handle = nullptr;
  /// What keeps it alive; None where nothing can.
  nb::object owner = nb::none();
};

/// The sole use of a context. Make and destroy it with the GIL held.
class Lease {
 public:
  /// Without a stream, a GPU context has its own.
  Lease(const std::string& backend, const std::optional<Stream>& stream);
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;
  ~Lease();

  /// Calls `work(context)` with the GIL released.
  void use(const auto& work) {
    const WithoutGil released;
    work(*held_.front().context);
  }

  /// The same, but a signal's handler may stop it by raising, as Ctrl-C's does.
  void use_until_signalled(const auto& work) {
    try {
      const WithoutGil released;
      const detail::Interruption interruption([&] { return released.was_signalled(); });
      work(*held_.front().context);
    } catch (const Error&) {
      check_signals();
      throw;
    }
  }

  void wait() {
    use([](Context& context) { context.synchronize(); });
  }

 private:
  struct Key {
    std::string backend;
    std::optional<void*> stream;
    std::thread::id thread;
    bool operator==(const Key&) const = default;
  };

  struct Entry {
    Key key;
    nb::object stream_owner;
    std::optional<Context> context;
  };

  /// The contexts that no call is using, most recent first.
  static std::list<Entry>& idle();
  static void make_room();

  std::list<Entry> held_;
};

}  // namespace truevec::python
