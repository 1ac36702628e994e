#pragma once

#include "support/arithmetic.h"

namespace tvp::gpu {

// SMs run this far ahead of the kernel, one after another. No answer from the L2 comes sooner.
inline constexpr Cycles kWindow = 128;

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
