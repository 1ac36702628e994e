#include "platforms/memory_places.h"

#include <fmt/format.h>

#include <algorithm>

#include "models/isa/address_map.h"
#include "support/strided.h"

namespace tvp {

std::vector<NamedMemory> memories_of(const ChipConfig& chip, std::uint64_t core) {
  return {{"hbm", isa::kHbm, chip.hbm.size(), chip.hbm.ecc},
          {"cmem", isa::kCmem, chip.cmem.size, chip.cmem.ecc},
          {"vmem", isa::in_core(core, isa::kVmem), chip.vmem.size, chip.vmem.ecc, true},
          {"smem", isa::in_core(core, isa::kSmem), chip.smem.size, chip.smem.ecc, true}};
}

std::vector<PackedConstant> stored_tensors(const Program& program) {
  std::vector<PackedConstant> tensors = program.constants;
  for (const std::vector<ProgramTensor>* list : {&program.inputs, &program.outputs}) {
    for (const ProgramTensor& tensor : *list) {
      const std::int64_t count = element_count(tensor.shape);
      const bool is_listed = std::ranges::any_of(tensors, [&](const PackedConstant& other) {
        return other.address == tensor.address && other.name == tensor.name;
      });
      if (is_listed || !tensor.picked_rows.empty()) continue;
      program.sharing.for_each_stretch(
          tensor.blocks, count, 0,
          [&](std::int64_t local, std::int64_t first, std::int64_t length) {
            tensors.push_back({tensor.name,
                               count,
                               tensor.stored,
                               tensor.address + local * size_of(tensor.stored),
                               {length},
                               {1},
                               first});
          });
    }
  }
  return tensors;
}

std::vector<std::uint64_t> addresses_of(const PackedConstant& copy, std::int64_t byte) {
  const std::int64_t bytes = size_of(copy.stored);
  Strided walk;
  for (std::size_t d = 0; d < copy.shape.size(); ++d) walk.add_loop(copy.shape[d], copy.strides[d]);
  const std::int64_t stride = walk.row().stride;
  std::vector<std::uint64_t> addresses;
  std::int64_t position = 0;
  walk.for_each_row([&](std::int64_t offset, std::int64_t count) {
    const std::int64_t distance = byte / bytes - copy.offset - offset;
    const std::int64_t step = stride == 0 ? 0 : distance / stride;
    if (step >= 0 && step < count && step * stride == distance)
      addresses.push_back(copy.address + (position + step) * bytes + byte % bytes);
    position += count;
  });
  return addresses;
}

std::string describe_address(std::uint64_t address, const ChipConfig& chip,
                             const Program& program) {
  if (address < isa::kCoreWindows) return fmt::format("CMEM address {:#x}", address - isa::kCmem);
  if (address < isa::kHbm) {
    const std::uint64_t local = (address - isa::kCoreWindows) % isa::kCoreWindowSize;
    const bool is_vmem = local >= isa::kVmem;
    return fmt::format("{} address {:#x} of core {}", is_vmem ? "VMEM" : "SMEM",
                       local - (is_vmem ? isa::kVmem : isa::kSmem),
                       (address - isa::kCoreWindows) / isa::kCoreWindowSize);
  }
  std::string owner = "a tensor that the compiler made";
  if (address - isa::kHbm >= program.hbm_bytes) owner = "no tensor";
  for (const PackedConstant& tensor : stored_tensors(program)) {
    if (address - tensor.address < tensor.stored_bytes())
      owner = fmt::format("tensor '{}'", tensor.name);
  }
  return fmt::format("HBM address {:#x} ({}), in {}", address - isa::kHbm,
                     DramAddressMap(chip.hbm).describe(address - isa::kHbm), owner);
}

}  // namespace tvp
