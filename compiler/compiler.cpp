#include "compiler/compiler.h"

#include <bit>
#include <set>

#include "compiler/ir/kernel/text.h"
#include "compiler/ir/kernel/verify.h"
#include "compiler/ir/tensor/text.h"
#include "compiler/ir/tensor/verify.h"
#include "compiler/passes/fusion/feed_products.h"
#include "compiler/passes/in_place/update_in_place.h"
#include "compiler/passes/mark_live.h"
#include "compiler/passes/passes.h"
#include "compiler/tpu/emit/assemble.h"
#include "compiler/tpu/lowering/host_tensors.h"
#include "compiler/tpu/lowering/layer_list.h"
#include "compiler/tpu/lowering/lower_to_tasks.h"
#include "compiler/tpu/lowering/row_adds.h"
#include "compiler/tpu/memory/preload.h"
#include "compiler/tpu/memory/relocation.h"
#include "compiler/tpu/memory/tiled_layouts.h"
#include "compiler/tpu/tiling/product_units.h"
#include "support/input_error.h"

namespace tvp {
namespace {

// Longer rows would not stay in the host's caches, nor spread over the cores.
constexpr std::int64_t kLongestRow = 1 << 16;

PassOptions pass_options_for(const Graph& graph, const Target& target,
                             const CompileOptions& options) {
  // A row is double-buffered. On its own, a reduction or scan has at most two 8-byte operands.
  const auto row_bytes = static_cast<std::int64_t>(target.guaranteed_tile_bytes() / 2 - 2 * kKiB);
  // Rows of sums must fit, with their operands, in VMEM and in one MXU.
  const std::int64_t product_row =
      std::min(row_bytes, static_cast<std::int64_t>(target.chip.mxu.accumulator_size)) / 256;
  const CompilerProfile& profile = target.profile;
  const Slice* slice = options.slice;
  const bool is_split = slice != nullptr && slice->spmd_chips.empty();
  return {.precision = options.precision,
          .ways = {is_split ? slice->data : 1, is_split ? slice->tensor : 1},
          .shardings = options.shardings,
          .partial_sum_type = options.partial_sum_type,
          .has_lookup_units = target.chip.sparsecore.count > 0,
          .fuses_from_users = graph.is_traced(),
          .separates_reductions = profile.has_reduction_passes,
          .fuses_softmax_rows = profile.fuses_softmax_rows,
          .widens_softmax = profile.widens_softmax,
          .tiles_attention = profile.tiles_attention,
          .finds_attention = profile.finds_attention,
          .has_tiled_layouts = profile.has_tiled_layouts,
          .keeps_weights_narrow = profile.keeps_weights_narrow,
          .smallest_offloaded_gather =
              profile.offloads_gathers ? 0 : static_cast<std::int64_t>(target.chip.vmem.size),
          .scan_window = static_cast<std::int64_t>(profile.scan_window),
          .lanes = static_cast<std::int64_t>(target.chip.vpu.lanes),
          .mxu_columns = static_cast<std::int64_t>(target.chip.mxu.cols),
          .most_operands = isa::kMaxVectorOperands,
          .most_instructions = isa::kMaxVectorInstructions,
          .most_dims = isa::kMaxRank,
          .longest_row =
              std::min<std::int64_t>(kLongestRow, std::bit_floor<std::uint64_t>(row_bytes / 16)),
          .row_bytes = row_bytes,
          .longest_product_row = product_row};
}

void check_spmd_chips(const Graph& graph, const CompileOptions& options) {
  const Slice* slice = options.slice;
  const std::vector<int> chips = slice == nullptr ? std::vector<int>() : slice->spmd_chips;
  require(graph.partitions() == 1 || graph.partitions() == std::ssize(chips),
          "the program is for {} devices, and is given {}", graph.partitions(),
          std::max<std::size_t>(chips.size(), 1));
  require(!options.is_relocatable || slice == nullptr || !chips.empty(),
          "on a slice, only an SPMD program can be relocatable");
  std::set<int> seen;
  for (const int chip : chips) {
    require(chip >= 0 && chip < slice->topology.nodes() && slice->topology.works(chip),
            "the slice has no working chip {}", chip);
    require(seen.insert(chip).second, "chip {} is given two parts of the program", chip);
  }
}

}  // namespace

Program compile(Graph& graph, const Target& target, const CompileOptions& options) {
  std::string* listing = options.listing;
  if (options.is_relocatable) pin_boundary_types(graph);
  check_spmd_chips(graph, options);
  Module module(graph, pass_options_for(graph, target, options));
  // A check after each pass takes time, so only a listing finds out which pass broke a rule.
  run_tensor_passes(module, [&](std::string_view pass) {
    if (listing != nullptr) verify(graph, pass);
  });
  verify(graph, "the passes");
  if (listing != nullptr) *listing += "graph\n" + to_string(graph);

  LoweredGraph lowered = lower_to_kernels(module);
  update_in_place(graph, lowered);
  KernelProgram& kernels = lowered.program;
  prefer_lanes_for_thin_products(kernels, target);
  feed_products(kernels, module.options);
  find_row_adds(kernels, target);
  pad_rows(kernels, target);
  add_preload(kernels, target);
  std::vector<std::uint64_t> output_placeholders;
  if (options.is_relocatable) output_placeholders = assign_address_slots(graph, lowered);
  mark_live(kernels);
  verify(kernels);
  if (listing != nullptr) *listing += "kernels\n" + to_string(kernels);

  Program program;
  std::vector<std::uint32_t> layers = list_layers(kernels, graph.is_traced(), program);
  for (std::uint32_t& layer : layers) layer += options.first_layer;
  auto [tasks, plan, sharing] = lower_to_tasks(
      kernels, target, {options.slice, options.reserved_hbm_bytes, std::move(layers)});
  assemble(std::move(tasks), target.chip, program, listing);

  program.sharing = std::move(sharing);
  program.hbm_bytes = plan.hbm_bytes;
  list_host_tensors(module, lowered, plan, program);
  if (options.is_relocatable) mark_relocatable(output_placeholders, program);
  pack_constants(kernels.arrays, plan, options.for_timing_only, program);
  return program;
}

}  // namespace tvp
