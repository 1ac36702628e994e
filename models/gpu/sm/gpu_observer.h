#pragma once

#include "models/gpu/gpu_config.h"

namespace tvp::gpu {

class GpuObserver {
 public:
  virtual ~GpuObserver() = default;
  // An SM issued for `busy` of the cycles from `begin` on.
  virtual void on_issue(std::uint32_t /*sm*/, Cycles /*begin*/, Cycles /*busy*/) {}
  // `place` is one of those for resident blocks.
  virtual void on_block(std::uint32_t /*sm*/, std::uint32_t /*place*/, std::uint32_t /*launch*/,
                        Cycles /*begin*/, Cycles /*end*/) {}
};

}  // namespace tvp::gpu
