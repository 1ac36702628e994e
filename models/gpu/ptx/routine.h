#pragma once

#include <unordered_map>

#include "models/gpu/ptx/kernel.h"

// A function on its way from PTX to a kernel, and the passes that stand in for NVIDIA's assembler.
namespace tvp::gpu {

inline constexpr Row kFirstVirtualRow = 1 << 16;

constexpr bool is_virtual(Row row) { return row >= kFirstVirtualRow && !is_constant(row); }

// What a kernel's functions share.
class Linkage {
 public:
  Linkage(const ModuleImage& image, const GpuConfig& config, const KernelOptions& options)
      : image(image), config(config), options(options) {}

  Row literal(std::uint32_t value);
  std::optional<std::uint32_t> literal_in(Row row) const;
  // One whose value is set later.
  Row new_constant();
  void set_constant(Row row, std::uint64_t value) {
    kernel.constants[row - kConstantRow] = static_cast<std::uint32_t>(value);
  }
  Row parameter_word(std::uint64_t offset);
  // The row that holds a shared variable's address. It is given its place on first use.
  Row shared_address(const Variable& variable);
  void place_dynamic_shared();

  const ModuleImage& image;
  const GpuConfig& config;
  const KernelOptions options;
  Kernel kernel;
  std::uint64_t argument_rows = 0;
  // Each frame's size is a multiple of this, so that the next one starts aligned for any variable.
  std::uint64_t frame_align = 16;

 private:
  std::unordered_map<std::uint32_t, Row> literals_;

  std::map<const Variable*, Row> shared_;
};

// A branch's targets are blocks, and a call's are functions. Only the last instruction branches.
using BasicBlock = std::vector<Instruction>;

struct Routine {
  Row new_row(bool holds_predicate = false) {
    is_predicate.push_back(holds_predicate);
    return kFirstVirtualRow + static_cast<Row>(is_predicate.size() - 1);
  }
  std::vector<std::uint32_t> successors(std::uint32_t block) const;

  std::vector<BasicBlock> blocks;
  std::vector<bool> is_predicate;  // for each virtual row
  std::set<std::uint32_t> callees;
  std::uint64_t frame_bytes = 0;
  Row frame_row = 0;  // the constant that holds that size
};

// Throws InputError.
Routine lower(const Function& function, Linkage& linkage);

// Parameters and literals become operands, as they are on the chip.
void propagate_constants(Routine& routine);

// Turns a branch to a kernel's end into an exit, and finds where each branch's lanes meet again.
void plan_reconvergence(Routine& routine, bool is_entry);

// Starts loads early, and fills the wait for a result with other work.
void schedule(Routine& routine);

// From Kepler on, each instruction says how long to wait after the one before.
void encode_stalls(BasicBlock& block);

// The most 32-bit values that are live at once, and at a call.
struct Pressure {
  std::uint64_t most = 0, at_calls = 0;
};
Pressure pressure_of(const Routine& routine);

// Keeps values in the frame: those past `limit`, and all that live across a call if it may recur.
// Returns how many.
std::uint64_t spill(Routine& routine, std::uint64_t limit, bool may_recur, Linkage& linkage);

// Gives the virtual rows real ones from `first` on. Returns the first that is still free.
Row allocate_rows(Routine& routine, Row first);

}  // namespace tvp::gpu
