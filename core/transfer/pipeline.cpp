#include "core/transfer/pipeline.hpp"

#include "core/transfer/flow.hpp"
#include "core/transfer/stage.hpp"

namespace truevec::detail {

bool Pipeline::map(const MapJob& job, const Homes& homes) {
  std::optional<TransferPlan> plan = find_routes(workspace.backend, job, homes);
  if (!plan) return false;
  const Stage stage(workspace.backend, "truevec elementwise");
  divide_work(*plan, workspace, options_);
  run_flow(workspace, *plan, job);
  return true;
}

}  // namespace truevec::detail
