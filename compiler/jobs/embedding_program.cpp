#include "compiler/jobs/embedding_program.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "compiler/frontends/embedding/ragged_bags.h"
#include "compiler/ir/tensor/ops.h"
#include "compiler/jobs/embedding_size.h"
#include "compiler/jobs/sparse_job.h"
#include "support/input_error.h"
#include "support/text.h"

namespace tvp {
namespace {

using enum ElementType;

// A larger matrix that is made on touch gives only the rows that the ids name.
constexpr std::uint64_t kLargestWholeOutput = 256 * kMiB;

void require_supported(const std::vector<EmbeddingTable>& tables, const ChipConfig& chip,
                       const CompileOptions& options) {
  const bool has_sparsecores = chip.sparsecore.count > 0;
  require(has_sparsecores || options.slice == nullptr,
          "on a slice, a job needs SparseCores; set sparsecore.count");
  for (const EmbeddingTable& table : tables) {
    if (!table.update) continue;
    require(has_sparsecores,
            "an update needs SparseCores, which run its optimiser; set "
            "sparsecore.count, or leave the gradient out");
    require(options.precision != Precision::kBf16,
            "an update needs a float32 table; leave --precision out");
  }
}

CompiledJob compile_for_tensor_cores(const std::vector<EmbeddingTable>& tables,
                                     const Target& target, const CompileOptions& options) {
  Graph graph;
  CompiledJob job;
  const auto add_list = [&](const std::string& name, const Tensor& list) {
    job.inputs[name] = list;
    return kept_precise(graph.input(name, list.type, list.shape));
  };
  for (const EmbeddingTable& table : tables) {
    const Value rows =
        graph.input(table.name_of("table"), kF32, {table.table.rows, table.table.width});
    const Value ids = add_list(table.name_of("ids"), table.ids.values());
    std::optional<Value> weights;
    if (table.weights) weights = add_list(table.name_of("weights"), table.weights->values());
    graph.begin_origin({table.name_of("lookup"), "EmbeddingBag"});
    const Value pooled =
        pool_ragged_bags(rows, ids, table.offsets.values().integers(), weights, table.combiner);
    graph.add_output(table.name_of("pooled"), pooled);
  }
  job.program = compile(graph, target, options);
  for (const EmbeddingTable& table : tables)
    supply(table.table,
           *std::ranges::find(job.program.inputs, table.name_of("table"), &ProgramTensor::name),
           job);
  return job;
}

// The host reads it back from where it was loaded.
void give_back(const std::string& name, const EmbeddingTable& table, Program& program) {
  ProgramTensor output = *std::ranges::find(program.inputs, name, &ProgramTensor::name);
  if (output.generated && output.stored_bytes() > kLargestWholeOutput &&
      name != table.name_of("gradient")) {
    output.name += "_rows";
    output.picked_rows = table.ids.values().integers();
    std::ranges::sort(output.picked_rows);
    output.picked_rows.erase(std::ranges::unique(output.picked_rows).begin(),
                             output.picked_rows.end());
    output.shape[0] = std::ssize(output.picked_rows);
  }
  if (std::ranges::count(program.outputs, output.name, &ProgramTensor::name) == 0)
    program.outputs.push_back(std::move(output));
}

}  // namespace

CompiledJob compile_job(const std::vector<EmbeddingTable>& tables,
                        const std::vector<std::string>& dumped, const Target& target,
                        const CompileOptions& options) {
  const ChipConfig& chip = target.chip;
  require_supported(tables, chip, options);
  require_room_for(tables, chip, options);
  CompiledJob job = chip.sparsecore.count > 0 ? compile_for_sparsecores(tables, target, options)
                                              : compile_for_tensor_cores(tables, target, options);
  for (const EmbeddingTable& table : tables) {
    if (table.update) give_back(table.name_of("table"), table, job.program);
  }
  std::vector<std::string> names;
  for (const ProgramTensor& input : job.program.inputs) names.push_back(input.name);
  for (const std::string& name : dumped) {
    require(std::ranges::count(names, name) > 0,
            "--dump-tensor: there is no '{}'; the nearest is '{}'", name,
            nearest_name(name, names));
    const std::string last_part = name.substr(name.rfind('.') + 1);
    require(options.slice == nullptr ||
                (last_part != "ids" && last_part != "offsets" && last_part != "weights"),
            "--dump-tensor: on a slice, '{}' is dealt out to the chips; dump it without --slice",
            name);
    give_back(
        name,
        *std::ranges::find(tables, name,
                           [&](const EmbeddingTable& table) { return table.name_of(last_part); }),
        job.program);
  }
  return job;
}

}  // namespace tvp
