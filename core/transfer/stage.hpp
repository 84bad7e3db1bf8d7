#pragma once

#include "core/backend.hpp"

namespace truevec::detail {

/// Names a stage for profilers while it lives.
class Stage {
 public:
  Stage(Backend& backend, const char* name) : backend_(backend) { backend.begin_stage(name); }
  Stage(const Stage&) = delete;
  Stage& operator=(const Stage&) = delete;
  ~Stage() { backend_.end_stage(); }

 private:
  Backend& backend_;
};

}  // namespace truevec::detail
