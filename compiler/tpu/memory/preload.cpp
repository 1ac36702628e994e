#include "compiler/tpu/memory/preload.h"

#include <algorithm>

#include "compiler/tpu/memory/memory_plan.h"

namespace tvp {
namespace {

// -1 if there is none. XLA does not take a product with one row for a matrix product.
int array_to_preload(const KernelList& list, std::uint64_t room) {
  int chosen = -1;
  for (const Kernel& kernel : list.kernels) {
    if (kernel.dims_with(isa::Role::kM).empty()) continue;
    for (const KernelOperand& operand : kernel.operands) {
      if (!feeds_mxu(operand.use)) continue;
      const Array& array = list.arrays[operand.array];
      if (array.first_writer < 0 && array.node->address == 0 && array.bytes() <= room &&
          (chosen < 0 || array.bytes() >= list.arrays[chosen].bytes()))
        chosen = operand.array;
    }
  }
  return chosen;
}

// As many elements from `first` on as one command can take.
void push_preload_piece(CommandStream& stream, const Kernel& kernel, const Array& source,
                        const Array& copy, std::int64_t first) {
  const std::int64_t bytes = size_of(source.type);
  const auto count =
      static_cast<std::uint32_t>(std::min(source.elements - first, isa::kMaxTileElements));
  // The queue of stores, since that is the one that a kernel's end waits for.
  stream.push(stream.stores(), {isa::CommandKind::kDma, sizeof(isa::DmaCommand), kernel.is_live},
              [&](int, Draft& draft) {
                auto& command = draft.as<isa::DmaCommand>();
                command.source = source.address + first * bytes;
                command.target = copy.address + first * bytes;
                command.element_bytes = static_cast<std::uint8_t>(bytes);
                command.rank = 1;
                command.dims[0] = {count, 0, 0, 0, bytes, bytes};
              });
}

}  // namespace

void add_preload(KernelList& list, const ChipConfig& chip) {
  if (chip.cores > chip.compiler.preload_cores) return;
  // Several cores share the copy, as they do the values between kernels: in CMEM, or else in the
  // VMEM of the first.
  const std::uint64_t room = std::max<std::uint64_t>(chip.vmem.size - guaranteed_tile_bytes(chip),
                                                     chip.cores > 1 ? chip.cmem.size : 0);
  const int source = array_to_preload(list, room / kKiB * kKiB);
  if (source < 0) return;
  const auto shift = [](int& kernel) { kernel += kernel >= 0 ? 1 : 0; };
  for (Array& array : list.arrays) {
    for (int* kernel : {&array.first_writer, &array.last_writer, &array.last_reader})
      shift(*kernel);
  }
  for (Lookup& lookup : list.lookups) {
    // One that starts at once writes its result during the new kernel too.
    if (lookup.after_kernel < 0) list.arrays[lookup.result].first_writer = 0;
    shift(lookup.after_kernel);
  }

  const Array original = list.arrays[source];
  const int copy = static_cast<int>(list.arrays.size());
  list.arrays.push_back({.node = original.node,
                         .type = original.type,
                         .elements = original.elements,
                         .first_writer = 0,
                         .last_writer = 0,
                         .last_reader = original.last_reader,
                         .is_preloaded = true,
                         .is_live = original.is_live});
  for (Kernel& kernel : list.kernels) {
    for (KernelOperand& operand : kernel.operands) {
      if (feeds_mxu(operand.use) && operand.array == source) operand.array = copy;
    }
  }
  Kernel preload;
  preload.is_preload = true;
  preload.operands = {{Use::kLoad, source, original.type, {}},
                      {Use::kStore, copy, original.type, {}}};
  preload.origins = {list.kernels[0].origins[0]};
  preload.is_live = original.is_live;
  list.kernels.insert(list.kernels.begin(), preload);
}

void emit_preload(CommandStream& stream, const Kernel& kernel, const std::vector<Array>& arrays) {
  const Array& source = arrays[kernel.find(Use::kLoad)->array];
  const Array& copy = arrays[kernel.find(Use::kStore)->array];
  // One core's DMA engine can draw all of the HBM's rate, so the first core fetches for all.
  stream.code().when_zero(stream.core(), [&] {
    for (std::int64_t done = 0; done < source.elements; done += isa::kMaxTileElements)
      push_preload_piece(stream, kernel, source, copy, done);
  });
  stream.end_kernel();
}

}  // namespace tvp
