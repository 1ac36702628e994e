#pragma once

#include <map>
#include <set>

#include "models/gpu/addresses.h"
#include "models/gpu/ptx/instruction.h"
#include "models/gpu/ptx/syntax.h"

namespace tvp::gpu {

// A module's variables in global and constant memory, and the addresses of its functions.
struct ModuleImage {
  // Throws InputError.
  explicit ModuleImage(const Module& module);

  static constexpr std::uint64_t kFunctionPitch = 16;

  struct Placed {
    const Variable* variable;
    std::uint64_t address;  // generic; 0 for one in shared memory
  };

  const Module& module;
  std::map<std::string, Placed, std::less<>> variables;
  std::map<std::string, std::uint32_t, std::less<>> functions;  // their numbers in the module
  std::set<std::uint32_t> pointed_to;
  // The .extern variables whose values neither the module nor, so far, its job gives.
  std::set<std::string, std::less<>> undefined;
  std::vector<DeviceBuffer> buffers;  // the constants, and then one for each global variable
  std::uint64_t next_slot = kFirstBufferSlot;

  static std::uint64_t function_address(std::uint32_t number) {
    return (number + 1) * kFunctionPitch;
  }
};

struct Parameter {
  Variable variable;
  std::uint64_t offset;
};

// An entry and all that it calls, decoded for one platform.
struct Kernel {
  std::string name, file;
  std::vector<Instruction> code;
  std::vector<std::uint32_t> constants;
  std::map<std::uint64_t, Row> parameter_words;  // the constants that a launch fills, by offset
  std::vector<Parameter> parameters;
  std::uint64_t parameter_bytes = 0;
  std::uint64_t rows = 0;
  // For each thread, as estimated from liveness.
  std::uint64_t registers = 0, spilled_registers = 0, local_bytes = 0;
  std::uint64_t shared_bytes = 0;

  // "saxpy.ptx:31: ld.global.f32".
  std::string place_of(const Instruction& instruction) const;
};

struct KernelOptions {
  std::uint64_t clock;
  std::uint64_t most_registers;  // more are spilled
  std::uint64_t stack_bytes;     // for recursion
};

// Throws InputError for what is malformed, not supported, or not on this generation.
Kernel decode_kernel(const ModuleImage& image, const Function& entry, const GpuConfig& config,
                     const KernelOptions& options);

}  // namespace tvp::gpu
