#pragma once

#include "backends/cpu/threads.hpp"

namespace truevec::detail {

class OpenMpThreads final : public Threads {
  [[nodiscard]] int count() const override;
  void launch(int pieces, const std::function<void(int)>& work) const override;
};

}  // namespace truevec::detail
