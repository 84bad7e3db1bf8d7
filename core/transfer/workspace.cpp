#include "core/transfer/workspace.hpp"

#include "core/transfer/stage.hpp"

namespace truevec::detail {

void Workspace::upload(Queue queue, void* to, const void* from, std::size_t bytes) {
  const Stage stage(backend, "upload");
  backend.copy(queue, to, from, bytes);
  to_device += bytes;
}

void Workspace::download(Queue queue, void* to, const void* from, std::size_t bytes) {
  const Stage stage(backend, "download");
  backend.copy(queue, to, from, bytes);
  to_host += bytes;
}

}  // namespace truevec::detail
