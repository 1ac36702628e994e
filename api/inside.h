#pragma once

#include <tensorvp/platform.h>

#include "compiler/program/program.h"
#include "platforms/platform.h"
#include "support/input_error.h"

namespace tensorvp {

struct Platform::State {
  tvp::Platform platform;
};

struct Program::State {
  std::string path;
  tvp::Program program;
};

namespace detail {

// What the public handles stand for.
struct Inside {
  static const tvp::Platform& of(const Platform& handle) { return handle.state_->platform; }
  static const tvp::Program& of(const Program& handle) { return handle.state_->program; }
  static const std::string& path_of(const Program& handle) { return handle.state_->path; }
};

// Runs `work`, and turns its refusal into the public kind.
template <class Work>
decltype(auto) guarded(Work&& work) {
  try {
    return std::forward<Work>(work)();
  } catch (const tvp::InputError& error) {
    throw Error(error.what());
  }
}

template <class... Args>
void insist(bool condition, fmt::format_string<Args...> format, Args&&... args) {
  if (!condition) throw Error(fmt::format(format, std::forward<Args>(args)...));
}

// Non-blocking transactions in flight at a socket whose queue the platform does not describe.
inline constexpr std::size_t kSocketDepth = 256;

inline bool is_all_memory(std::uint64_t /*address*/) { return true; }

// The RTL is part of the program, and not of the library.
inline const tvp::ChipConfig& modelled_chip(const Platform& platform) {
  insist(Inside::of(platform).mxu_model == "tlm",
         "the library has mxu.model=tlm alone; the RTL runs in 'tensorvp run'");
  return Inside::of(platform).chip;
}

}  // namespace detail
}  // namespace tensorvp
